"""A window of the log, as a check reads it: its lines, and whether it has all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import TypeVar, cast

from adbgate.android.clock import BOOT_TIME, NOW
from adbgate.android.logs.binary import event_needle
from adbgate.android.logs.search import Search
from adbgate.android.logs.stream import CAUGHT_UP, BootLog, DeviceLog, Look
from adbgate.android.logs.text import TAG_WIDTH, LogRecord, dump_command, parse_records
from adbgate.android.window import Mark, Window, run_answers
from adbgate.model.errors import Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

T = TypeVar("T")

SYSTEM_BUFFERS = ("events", "main", "system")
SHOW_SYSTEM_LOG = dump_command(",".join(SYSTEM_BUFFERS))

_WRITER_DROPS = Search(("events",), (event_needle("liblog"),))
_EARLIER_REMEDY = 'use since = "run" or --since=now'
_LATER_REMEDY = "do not clear the log, or enlarge it with logcat -G 16M"


@dataclass(frozen=True)
class Gap:
    """Why a window may lack records."""

    why: str
    remedy: str


class Log(ABC):
    @abstractmethod
    def find(self, search: Search, *, from_the_boot: bool = False) -> Iterator[LogRecord]:
        """In the order in which logd got them. `from_the_boot` adds the lines from before the window."""

    @abstractmethod
    def gap_in(self, buffer: str) -> Gap | None: ...

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Does the work only for the first of the checks that share this window."""
        return work()

    def gap_in_any(self, buffers: Collection[str]) -> Gap | None:
        """For a record that may be in any of these, and whose writer may have dropped it."""
        if gap := next(filter(None, map(self.gap_in, buffers)), None):
            return gap
        drops = self.once(_WRITER_DROPS, lambda: [e for e in self.find(_WRITER_DROPS) if e.tag == "liblog"])
        if drops:
            why = f"pid {drops[0].pid} logged too fast for logd, and dropped {drops[0].message} records"
            return Gap(why, 'narrow the window with since = "run" or "step"')
        return None


@dataclass(frozen=True)
class _Stretch:
    log: BootLog
    start: int
    end: int
    looks: tuple[Look, ...]
    """Those whose losses may lie in it."""
    since_ns: int | None = None


@dataclass(frozen=True)
class _Streamed(Log):
    stretches: tuple[_Stretch, ...]
    look: Look
    device: DeviceLog

    def find(self, search: Search, *, from_the_boot: bool = False) -> Iterator[LogRecord]:
        for one in self.stretches:
            yield from one.log.find(search, 0 if from_the_boot else one.start, one.end)

    def gap_in(self, buffer: str) -> Gap | None:
        for stretch in self.stretches:
            for look in stretch.looks:
                if not (loss := look.losses.get(buffer)):
                    continue
                if look.number:
                    return Gap(f"{buffer} lost records during the run ({loss.why})", _LATER_REMEDY)
                if loss.reaches(stretch.since_ns):
                    is_first = stretch.log is self.device.boots[0]
                    when = "before the run" if is_first else "while the device booted"
                    remedy = _EARLIER_REMEDY if is_first else "enlarge the log with persist.logd.size"
                    return Gap(f"{buffer} lost records {when} ({loss.why})", remedy)
        return None

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        key = key, self.stretches[0].log, self.stretches[0].start
        look, found = self.device.conclusions.get(key, (None, None))
        if look is not self.look:
            self.device.conclusions[key] = self.look, (found := work())
        return cast(T, found)


@dataclass(frozen=True)
class _Dumped(Log):
    """A recording made by 0.1.0 holds the log as text, and nothing that would show a gap."""

    lines: tuple[LogRecord, ...]
    period: Window

    def find(self, search: Search, *, from_the_boot: bool = False) -> Iterator[LogRecord]:
        return (line for line in search.among(self.lines) if from_the_boot or self.period.holds(line.time_ns))

    def gap_in(self, buffer: str) -> Gap | None:
        return None

    def gap_in_any(self, buffers: Collection[str]) -> Gap | None:
        return None


def _parse_text(answer: Answer) -> tuple[LogRecord, ...]:
    """logcat's `printable` doubles each backslash."""
    records = parse_records(answer, TAG_WIDTH)
    return tuple(record._replace(message=record.message.replace("\\\\", "\\")) for record in records)


def is_streamed(probe: Probe) -> bool:
    return probe.can_ask(CAUGHT_UP)


def read_log(probe: Probe, period: Window, buffers: Collection[str] = SYSTEM_BUFFERS) -> Log:
    """Catches up first."""
    if not is_streamed(probe):
        probe.evidence.notes.append("the recording does not show whether the log lost records")
        return _Dumped(probe.ask(Query(dump_command(",".join(sorted(buffers))), _parse_text)), period)
    opened = run_answers(probe).ask(CAUGHT_UP) if period.opens_with_the_run else period.look
    look, device = probe.ask(CAUGHT_UP), probe.session.state(DeviceLog)
    if isinstance(opened, Look):
        boots = device.boots[device.boots.index(opened.log) : device.boots.index(look.log) + 1]
        stretches = [_after(opened, look), *(_since(None, log, look) for log in boots[1:])]
    else:
        stretches = [_since(period.since_ns, look.log, look)]
    for later in (each for stretch in stretches for each in stretch.looks if each.interruption):
        probe.evidence.notes.append(
            f"the log stream was interrupted and taken up again: {later.interruption}"
        )
    return _Streamed(tuple(stretches), look, device)


def _end_of(log: BootLog, look: Look) -> tuple[int, tuple[Look, ...]]:
    """The position at which a check that took this look stops reading, and the looks up to there."""
    if log is look.log:
        return look.position, tuple(one for one in log.looks if one.number <= look.number)
    return log.store.count, tuple(log.looks)


def _after(opened: Look, look: Look) -> _Stretch:
    end, looks = _end_of(opened.log, look)
    return _Stretch(
        opened.log, opened.position, end, tuple(one for one in looks if one.number > opened.number)
    )


def _since(since_ns: int | None, log: BootLog, look: Look) -> _Stretch:
    """What came during the run is in the window, whatever the clock did."""
    end, looks = _end_of(log, look)
    start = 0 if since_ns is None else min(log.first_since(since_ns), log.looks[0].position)
    return _Stretch(log, start, end, looks, since_ns)


def mark(probe: Probe) -> Mark:
    """This moment, for `since=` of `log`, `denials`, `stability` and `crashes`."""
    return Mark(probe.ask(NOW), probe.ask(BOOT_TIME), probe.session, probe.ask(CAUGHT_UP))


def weigh_gap(probe: Probe, gap: Gap | None, allow_gaps: bool) -> Unobservable | None:
    """The error for a check that rests on a window with this gap."""
    if gap is None:
        return None
    if allow_gaps:
        probe.evidence.caveats.append(f"with allow_gaps, though {gap.why}")
        return None
    probe.point_to(CAUGHT_UP)
    return probe.cannot_see(f"cannot be seen whole: {gap.why}; {gap.remedy}, or set allow_gaps = true")
