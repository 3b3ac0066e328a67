"""Follows the values that a suite has set through a reboot, or a restart of system_server.

Reading a value back shows only the settings provider's memory. Android saves it later, and neither
`adb reboot` nor a kill gives it the time.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from adbgate._util.clock import sleep, steady_time
from adbgate.android.staged_values import DeviceConfigValue
from adbgate.android.stored_values import StoredValue, in_words
from adbgate.model.errors import Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Query, Question
from adbgate.session.session import Session

_PROVIDER_WRITE = r"\b(settings|device_config)\b[^;&|]* (put|delete|reset|override|clear_override) "
_PACKAGE_WRITE = r"\b(pm|cmd package) (enable|disable|default-state|(un)?(hide|suspend)|grant|revoke)"
_PROVIDER_SECONDS = 2
_LAST_WRITE_SECONDS = 0.5
"""The provider saves 200 ms after a write, unless further ones keep putting that off."""
_SECONDS_TO_SAVE = {
    _PROVIDER_WRITE: _PROVIDER_SECONDS,
    r"\baflags (enable|disable|unset) ": _PROVIDER_SECONDS,
    _PACKAGE_WRITE: 11,
}
"""By command, the longest time for which Android keeps its effect in memory alone."""
_CALLS = ("service call ", "cmd app_function execute")


@dataclass(eq=False)
class Written:
    """A value that a `set_*` action has confirmed."""

    place: StoredValue
    value: str | None
    actions_before: int
    """How often the suite had driven the device by then."""

    def __str__(self) -> str:
        return f"{self.place} = {in_words(self.value)}"


class WrittenValues:
    def __init__(self, session: Session, as_root: Callable[[Probe], AbstractContextManager[None]]) -> None:
        """`as_root` returns a block in which adbd is root."""
        self._session = session
        self._as_root = as_root
        self._values: list[Written] = []
        self._commands = 0
        self._saved_at = self._last_write_saved_at = 0.0
        self._actions_saved = 0

    def observe(self, query: Question[Any]) -> None:
        """Note a command that may have changed a value. One that the suite writes by hand is let go."""
        command, is_the_suites = query.command, isinstance(query, Query) and query.from_suite
        if is_the_suites or command.startswith(_CALLS):
            self._commands += 1
        if is_the_suites and ("setprop" in command or re.search(_PROVIDER_WRITE, command)):
            words = re.split(r"[\s'\";&|()]+", command)
            self._values = [one for one in self._values if one.place.name not in words]
        if re.search(_PROVIDER_WRITE, command):
            self._last_write_saved_at = steady_time() + _LAST_WRITE_SECONDS
        for pattern, seconds in _SECONDS_TO_SAVE.items():
            if (self._session.acting or is_the_suites) and re.search(pattern, command):
                self._saved_at = max(self._saved_at, steady_time() + seconds)

    def follow(self, place: StoredValue, value: str | None, *, for_good: bool) -> Written:
        """Start to follow a value. Unless it is set `for_good`, the place's last one is back after it."""
        written = Written(place, value, self._actions)
        if for_good:
            self._let_go_of_place(place)
        if place.outlives_reboot and not self._session.transport.replays_earlier_release:
            self._values.append(written)
        return written

    def let_go(self, written: Written) -> None:
        self._values = [one for one in self._values if one is not written]

    @contextmanager
    def leaving_out(self, place: StoredValue) -> Iterator[None]:
        """Overlook a place inside the block, in which it is being given another value."""
        earlier = [one for one in self._values if one.place.key == place.key]
        self._let_go_of_place(place)
        try:
            yield
        finally:
            self._values += earlier

    def was_synced_away(self, probe: Probe, written: Written) -> bool:
        """Return whether a DeviceConfig value is gone, or has changed by itself, as in a server's sync."""
        if not isinstance(written.place, DeviceConfigValue) or written not in self._latest():
            return False
        now = self._read(probe, written.place)
        return now != written.value and not self._may_be_the_suites(written, now)

    def saved(self, probe: Probe) -> list[Written]:
        """Wait until Android has saved what was written, and return the values that must outlast a reboot.

        One that the suite has since changed in another way, as by a tap, is let go.
        """
        seconds = self._saved_at - steady_time()
        if self._actions_saved != self._actions:
            # A tap, a call or a command may have had the build write a setting.
            seconds, self._actions_saved = max(seconds, _PROVIDER_SECONDS), self._actions
        if seconds > 0 and self._session.options.replay is None:
            with probe.listener.waiting(seconds):
                sleep(seconds)
        for one in self._latest():
            now = one.value if one.actions_before == self._actions else self._read(probe, one.place)
            if now != one.value and self._may_be_the_suites(one, now):
                self._let_go_of_place(one.place)
        return self._latest()

    def wait_for_the_last_write(self) -> None:
        """Let Android save the value that went back last, or a reboot after the run would undo that."""
        seconds = self._last_write_saved_at - steady_time()
        if seconds > 0 and self._session.options.replay is None:
            sleep(seconds)

    @contextmanager
    def kept_through(self, probe: Probe) -> Iterator[None]:
        """Raise Unobservable unless each value is still there after the block's reboot or restart."""
        __tracebackhide__ = True
        self.saved(probe)
        yield
        lost = [one for one in self._latest() if self.is_lost(probe, one)]
        for one in lost:
            self._let_go_of_place(one.place)
        if lost:
            raise probe.cannot_see(
                f"lost {', '.join(map(str, lost))}, which later checks would not see;"
                " if the build is meant to reset a value, set it afterwards, or with a command",
                lost[0].place.query().command,
            )

    def is_lost(self, probe: Probe, written: Written) -> bool:
        return self._read(probe, written.place) != written.value

    def _may_be_the_suites(self, written: Written, now: str | None) -> bool:
        """Return whether an action may have changed a value to `now`. A deletion may be a sync's."""
        is_like_a_sync = now is None and isinstance(written.place, DeviceConfigValue)
        return written.actions_before != self._actions and not is_like_a_sync

    def _read(self, probe: Probe, place: StoredValue) -> str | None:
        """Read a place afresh. Root is borrowed for one that root set, and that the shell may not read."""
        try:
            return place.read(Probe(self._session))
        except Unobservable:
            with self._as_root(probe):
                return place.read(Probe(self._session))

    def _let_go_of_place(self, place: StoredValue) -> None:
        self._values = [one for one in self._values if one.place.key != place.key]

    @property
    def _actions(self) -> int:
        return self._session.acting.drives + self._commands

    def _latest(self) -> list[Written]:
        return list({one.place.key: one for one in self._values}.values())
