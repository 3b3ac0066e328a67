"""Tells a boot that will never complete from one that is slow."""

from collections.abc import Callable
from contextlib import suppress

from adbgate.android.properties import BOOT_COMPLETED, one_property
from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.finding import Finding, failed
from adbgate.model.record import RunOptions
from adbgate.monitors.restarts import START_COUNT
from adbgate.session.query import Query

MOST_RESTARTS = 4
"""At the fifth within minutes, Android's own RescueParty speaks of a boot loop."""
MOST_REBOOTS = 3
"""The first boot of an update may reboot once or twice."""

_STARTS = one_property(START_COUNT)
_EVER_COMPLETED = one_property("dev.bootcomplete")
"""A tool that restarts the framework may set sys.boot_completed back to 0, and leaves this."""
_CRASHING = one_property("sys.init.updatable_crashing_process_name")
"""init names a service here once it has ended more than four times in a boot that is not complete."""
_NEEDED_TO_BOOT = ("zygote", "surfaceflinger")


class BootLoop(Exception):
    """A wait has ended early, since the device keeps starting over."""

    @property
    def finding(self) -> Finding:
        return failed(str(self), expected="a boot that completes", seen="a boot loop", cause=Cause.CRASHED)


class BootLoopWatch:
    """Counts how often a device starts over during one wait."""

    def __init__(self, ask: Callable[[Query[str]], str], options: RunOptions) -> None:
        self._ask = ask
        self._most_restarts = max(MOST_RESTARTS, options.allow_restarts)
        self._has_window = options.since is not None
        self._first_starts: dict[str, int | None] = {}
        """By boot id, the start of system_server from which its restarts are counted."""

    def look(self, boot_id: str) -> None:
        """Raise BootLoop if the device, which is not ready, has started over too often."""
        self._first_starts.setdefault(boot_id, None)
        reboots = len(self._first_starts) - 1
        if reboots > MOST_REBOOTS:
            raise BootLoop(f"in a boot loop: it has rebooted {reboots} times without becoming ready")
        with suppress(QueryFailed, Unobservable):
            self._look_at_the_boot(boot_id)

    def _look_at_the_boot(self, boot_id: str) -> None:
        never_completed = all(self._ask(sign) != "1" for sign in (BOOT_COMPLETED, _EVER_COMPLETED))
        count = self._ask(_STARTS)
        if count.isascii() and count.isdecimal() and len(count) < 10:
            # The run fails for a completed boot's earlier restarts too, unless --since overlooks them.
            overlooks = self._has_window and not never_completed
            first = self._first_starts[boot_id] or (int(count) if overlooks else 1)
            self._first_starts[boot_id] = first
            restarts = int(count) - first
            if restarts > self._most_restarts:
                raise BootLoop(
                    f"in a boot loop: system_server has restarted {restarts} times, and is not ready"
                )
        if never_completed and self._most_restarts == MOST_RESTARTS:
            crashing = self._ask(_CRASHING)
            if crashing in _NEEDED_TO_BOOT:
                raise BootLoop(f"in a boot loop: {crashing} keeps crashing")
