"""What else shows a crash, or that the crash buffer has lost one. Anyone may clear that buffer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from adbgate.android.crashes import dropbox
from adbgate.android.crashes.buffer import Crash, Origin, reported_crash
from adbgate.android.logs.logd import LOGD_START, Counts, LogdStart, Size, counts_of, sizes_of
from adbgate.android.logs.text import parse_records
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Queries, Query

# The pid and the user, in either order; the process, its flags, the exception and its message.
_AM_CRASH = re.compile(r"\[(-?[0-9]{1,10}),(-?[0-9]{1,10}),([^,]*),-?[0-9]+,([^,\]]*).*")
_SHOW_EVENTS = "logcat -d -v threadtime,epoch,nsec,printable -b events am_crash:I '*:S'"


def parse_am_crashes(answer: Answer) -> tuple[Crash, ...]:
    """Return the crashes that ActivityManager has put in the event log."""
    events = ((record, _AM_CRASH.fullmatch(record.message)) for record in parse_records(answer))
    return tuple(
        _reported(fields, record.time_ns) for record, fields in events if fields and record.tag == "am_crash"
    )


def _reported(fields: re.Match[str], time_ns: int) -> Crash:
    """Return the crash in an am_crash event. It has its reporter's pid: for a native one, system_server's."""
    *numbers, process, exception = fields.groups()
    cause = f"{exception}, known from an am_crash event"
    if exception == "Native crash":
        return reported_crash(process, cause, time_ns, _SHOW_EVENTS, Origin.NATIVE_EVENT)
    return reported_crash(process, cause, time_ns, _SHOW_EVENTS, Origin.JAVA_EVENT, max(map(int, numbers)))


COUNTS, SIZES = counts_of("crash"), sizes_of("crash")
AM_CRASHES = Query(_SHOW_EVENTS, parse_am_crashes)


@dataclass(frozen=True)
class OtherSources:
    """logd's account of the crash buffer, the am_crash events and DropBox's list, at one moment."""

    counts: Counts | None
    size: Size
    logd: LogdStart
    events: tuple[Crash, ...]
    entries: tuple[dropbox.Entry, ...] | None
    """DropBox's entries for crashes. None when it does not answer."""

    @property
    def shows_loss(self) -> str:
        """The command that shows that the buffer has lost records."""
        return (LOGD_START if self.logd.is_a_restart else COUNTS if self.counts else SIZES).command

    def loss_since(self, earlier: "OtherSources", has_new_records: bool) -> str:
        """Return how the buffer has lost records that were written after `earlier`, or ""."""
        if self.logd.is_later_than(earlier.logd):
            return "logd was restarted"
        if earlier.counts and self.counts:
            has_grown = self.counts.written > earlier.counts.written
            lost = has_grown and self.counts.discarded > earlier.counts.discarded
        else:
            lost = not earlier.size.consumed and self.size.consumed > 0 and not has_new_records
        return "it got records and lost them" if lost else ""

    def doubts(self, holds_records: bool) -> Iterator[str]:
        """Yield a note for each loss that this device could not have shown."""
        if self.counts is None and holds_records:
            yield "logd keeps no statistics, so an earlier clear of the crash buffer cannot be ruled out"
        if self.counts is None and self.entries is None:
            yield "with no statistics and no dropbox, a crash while logging was silenced cannot be ruled out"
        elif self.entries is None:
            yield "dropbox does not answer, so a Java crash while logging was silenced cannot be ruled out"
        if self.logd.uptime_ns is None:
            yield "logd's process is not in sight, so a restart of it cannot be ruled out"


def other_source_queries(probe: Probe) -> Queries:
    """Return what `read_other_sources` asks. A recording made by 0.1.0 holds none of it."""
    return (COUNTS, SIZES, LOGD_START, AM_CRASHES, dropbox.DROPBOX) if probe.can_ask(COUNTS) else ()


def read_other_sources(probe: Probe) -> OtherSources | None:
    """Ask the other sources. Return None in the replay of a recording that lacks them."""
    if not other_source_queries(probe):
        return None
    with probe.aside():
        counts = probe.ask(COUNTS)
        entries = dropbox.with_tags(probe.ask(dropbox.DROPBOX), dropbox.CRASH_TAG)
        return OtherSources(
            counts["crash"] if counts else None,
            probe.ask(SIZES)["crash"],
            probe.ask(LOGD_START),
            probe.ask(AM_CRASHES),
            None if isinstance(entries, str) else entries,
        )
