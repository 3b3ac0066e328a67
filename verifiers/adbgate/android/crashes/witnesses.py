"""What else shows a crash, or that the crash buffer has lost one. Anyone may clear that buffer."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from adbgate.android.crashes import dropbox
from adbgate.android.crashes.buffer import Crash
from adbgate.android.logs.logd import LOGD_START, Counts, LogdStart, Size, counts_of, sizes_of
from adbgate.android.logs.text import parse_records
from adbgate.android.window import Window
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Queries, Query
from adbgate.timestamps import SECOND

_SAME_CRASH_NS = 60 * SECOND
# The pid and the user, in either order; the process, its flags, the exception and its message.
_AM_CRASH = re.compile(r"\[-?[0-9]+,-?[0-9]+,([^,]*),-?[0-9]+,([^,\]]*).*")


@dataclass(frozen=True)
class Told:
    """A crash that a witness knows of."""

    process: str
    what: str
    time_ns: int
    command: str

    def as_crash(self) -> Crash:
        return Crash("other", self.process, 0, self.what, (), self.time_ns, self.time_ns, 0)

    def is_among(self, crashes: Iterable[Crash]) -> bool:
        """ActivityManager calls a process that it has no record of "unknown"."""
        names = {"", "unknown", self.process.rpartition("/")[2]}
        return any(
            abs(self.time_ns - crash.first_ns) <= _SAME_CRASH_NS
            and (self.process in ("", "unknown") or crash.process.rpartition("/")[2] in names)
            for crash in crashes
        )


_AM_CRASHES = "logcat -d -v threadtime,epoch,nsec,printable -b events am_crash:I '*:S'"


def parse_am_crashes(answer: Answer) -> tuple[Told, ...]:
    events = ((record, _AM_CRASH.fullmatch(record.message)) for record in parse_records(answer))
    return tuple(
        Told(fields[1], f"{fields[2]}, known from an am_crash event", record.time_ns, _AM_CRASHES)
        for record, fields in events
        if fields and record.tag == "am_crash"
    )


COUNTS, SIZES = counts_of("crash"), sizes_of("crash")
AM_CRASHES = Query(_AM_CRASHES, parse_am_crashes)


@dataclass(frozen=True)
class Witnesses:
    """What they say at one moment."""

    counts: Counts | None
    size: Size
    logd: LogdStart
    events: tuple[Told, ...]
    entries: tuple[dropbox.Entry, ...] | None
    """Dropbox's entries for crashes. None when it does not answer."""

    def crashes(
        self, probe: Probe, period: Window, known: Collection[Crash], earlier: "Witnesses | None" = None
    ) -> Iterator[Told]:
        """The window's crashes that are neither known, nor were told of earlier."""
        events = Counter(self.events) - Counter(earlier.events if earlier else ())
        entries = Counter(self.entries or ()) - Counter(earlier.entries or () if earlier else ())
        told = [event for event in events.elements() if period.holds(event.time_ns)]
        told += (
            Told(filed.process, f"known from the dropbox entry {filed.tag}", filed.time_ns, filed.command)
            for filed in dropbox.filed_in(probe, entries.elements(), period)
        )
        seen = list(known)
        for one in told:
            if not one.is_among(seen):
                seen.append(one.as_crash())
                yield one

    def doubts(self, holds_records: bool) -> Iterator[str]:
        """What none of them can rule out."""
        if self.counts is None and holds_records:
            yield "logd keeps no statistics, so an earlier clear of the crash buffer cannot be ruled out"
        if self.counts is None and self.entries is None:
            yield "with no statistics and no dropbox, a crash while logging was silenced cannot be ruled out"
        elif self.entries is None:
            yield "dropbox does not answer, so a Java crash while logging was silenced cannot be ruled out"
        if self.logd.uptime_ns is None:
            yield "logd's process is not in sight, so a restart of it cannot be ruled out"


def witness_queries(probe: Probe) -> Queries:
    """None in a replay of a recording made by 0.1.0."""
    return (COUNTS, SIZES, LOGD_START, AM_CRASHES, dropbox.DROPBOX) if probe.can_ask(COUNTS) else ()


def hear_witnesses(probe: Probe) -> Witnesses | None:
    if not witness_queries(probe):
        return None
    with probe.aside():
        counts, listed = probe.ask(COUNTS), probe.ask(dropbox.DROPBOX)
        entries = (
            None if isinstance(listed, str) else (e for e in listed if dropbox.CRASH_TAG.fullmatch(e.tag))
        )
        return Witnesses(
            counts["crash"] if counts else None,
            probe.ask(SIZES)["crash"],
            probe.ask(LOGD_START),
            probe.ask(AM_CRASHES),
            None if entries is None else tuple(entries),
        )
