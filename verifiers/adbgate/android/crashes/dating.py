"""Tells when the date of a tombstone or a DropBox entry does not show which boot it is from.

A board with no battery clock and no network starts each boot at the same date.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from adbgate.android.clock import BOOT_TIME, NOW
from adbgate.android.crashes import dropbox
from adbgate.android.crashes.accounting import FILED_WITHIN_NS, SLACK_NS
from adbgate.android.crashes.buffer import Crash
from adbgate.session.probe import Probe
from adbgate.session.shared_answers import SharedAnswers
from adbgate.timestamps import SECOND

_AHEAD_NS = 10 * SECOND
"""DropBox dates an entry after its latest one, which may lie this far ahead."""
_SET_THE_CLOCK = "set the device's clock to the true time"
_FROM_THE_FUTURE = f"is dated ahead of the device's clock, so it may be an earlier boot's; {_SET_THE_CLOCK}"
_STARTS_OVER = (
    "may be an earlier boot's, as the device's clock starts over in each;"
    f" pass --since=now, or {_SET_THE_CLOCK}"
)


class StoredDates:
    """Judges the dates that lie in a window. It asks nothing until there is one."""

    def __init__(self, probe: Probe, entries: Callable[[], tuple[dropbox.Entry, ...] | str]) -> None:
        self._probe = probe
        self._entries = entries

    def doubt_of_entry(self, time_ns: int) -> str:
        """Return why a DropBox entry may be an earlier boot's, or "".

        At its first write in a boot, DropBox moves the entries that lie ahead to just before the present.
        """
        if self._probe.session.transport.replays_earlier_release:
            return ""
        if time_ns > self._now_ns + _AHEAD_NS:
            return _FROM_THE_FUTURE
        is_moved = len(self._boots) > 1 and self._probe.ask(BOOT_TIME) <= time_ns < self._boots[-1]
        return _STARTS_OVER if is_moved else ""

    def doubt_of_file(self, time_ns: int, logged: Callable[[], Iterable[Crash]]) -> str:
        """Return why a tombstone may be an earlier boot's, or "". `logged` gives the window's crashes."""
        if self._probe.session.transport.replays_earlier_release:
            return ""
        is_ahead = time_ns > self._now_ns + _AHEAD_NS
        if not is_ahead and len(self._boots) < 2:
            return ""
        if any(
            -SLACK_NS <= time_ns - one.first_ns <= FILED_WITHIN_NS for one in logged() if one.kind == "native"
        ):
            return ""
        return _FROM_THE_FUTURE if is_ahead else _STARTS_OVER

    @cached_property
    def _now_ns(self) -> int:
        """The time, read after the dates were: a shared answer may be older than they are."""
        with self._probe.aside():
            return replace(self._probe, shared=SharedAnswers()).ask(NOW)

    @cached_property
    def _boots(self) -> list[int]:
        """The dates of the boots that DropBox has filed since this one began. Only the last is this one."""
        with self._probe.aside():
            listed, boot_ns = self._entries(), self._probe.ask(BOOT_TIME)
            boots = () if isinstance(listed, str) else (one for one in listed if one.tag == dropbox.BOOT_TAG)
            return sorted(date for one in boots if (date := dropbox.time_of(self._probe, one)) >= boot_ns)
