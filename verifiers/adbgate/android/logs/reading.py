"""Gives a check a window of the log: its lines, and whether any may be missing."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar, cast

from adbgate.android.clock import BOOT_TIME, NOW
from adbgate.android.logs import remedies
from adbgate.android.logs.binary import event_needle
from adbgate.android.logs.search import Search
from adbgate.android.logs.stream import CAUGHT_UP, BootLog, CatchUp, DeviceLog
from adbgate.android.logs.text import TAG_WIDTH, LogRecord, dump_command, parse_records
from adbgate.android.window import Mark, Window, run_answers
from adbgate.model.errors import Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

T = TypeVar("T")

SYSTEM_BUFFERS = ("events", "main", "system")
SHOW_SYSTEM_LOG = dump_command(",".join(SYSTEM_BUFFERS))

_WRITER_DROPS = Search(("events",), (event_needle("liblog"),))


@dataclass(frozen=True)
class Gap:
    """Why a window may lack records."""

    why: str
    remedy: remedies.Remedy
    is_early: bool = False
    """The records were gone before adbgate began to judge that boot's log."""
    whole_after_ns: int | None = None
    """For an early one: a time after which nothing is missing, if one is known."""


@dataclass(frozen=True)
class _Span:
    """The part of one boot's log that lies in a window, by position."""

    log: BootLog
    start: int
    end: int
    catch_ups: list[CatchUp]
    """The catch-ups whose losses may lie in it."""
    since_ns: int | None = None


@dataclass(frozen=True)
class StreamedLog:
    """A window of the followed log, up to one catch-up. It has a span for each boot."""

    spans: tuple[_Span, ...]
    catch_up: CatchUp
    device: DeviceLog

    def find(self, search: Search, *, from_the_boot: bool = False) -> Iterator[LogRecord]:
        """Yield the wanted lines in logd's order. `from_the_boot` adds those from before the window."""
        for one in self.spans:
            yield from one.log.find(search, 0 if from_the_boot else one.start, one.end)

    def each_boot(self) -> "list[Log]":
        """Return the window's part of each boot. Serials and counts start over with a boot."""
        return [replace(self, spans=(span,)) for span in self.spans]

    @property
    def opens_in_first_boot(self) -> bool:
        return self.spans[0].log is self.device.boots[0]

    def gaps_in(self, buffer: str) -> Iterator[Gap]:
        """Yield each reason why the window may lack records of this buffer, the latest first."""
        for span in reversed(self.spans):
            is_first_boot = span.log is self.device.boots[0]
            if span.log.is_behind and span is not self.spans[-1]:
                yield Gap("the log stream had not caught up when the device rebooted", "run it again")
            for catch_up in reversed(span.catch_ups):
                loss = catch_up.losses.get(buffer)
                if loss and catch_up.number:
                    why = f"{buffer} lost records during the run ({loss.why})"
                    yield Gap(why, remedies.for_the_run(loss, is_first_boot=is_first_boot))
                elif loss and loss.reaches(span.since_ns):
                    when = "before the run" if is_first_boot else "while the device booted"
                    remedy = partial(
                        remedies.for_an_early_loss,
                        is_first_boot=is_first_boot,
                        was_followed=span.log.is_followed_from_boot,
                    )
                    yield Gap(f"{buffer} lost records {when} ({loss.why})", remedy, True, loss.whole_after_ns)

    def gap_in(self, buffer: str) -> Gap | None:
        """Return the latest of `gaps_in`, or None. A window that opens after it is rid of the others too."""
        return next(self.gaps_in(buffer), None)

    def gap_in_any(self, buffers: Collection[str]) -> Gap | None:
        """Return why a record of any of these buffers may be missing. Its writer may drop one too."""
        gap = next(filter(None, map(self.gap_in, buffers)), None)
        if gap:
            return gap
        drops = self.once(_WRITER_DROPS, lambda: [e for e in self.find(_WRITER_DROPS) if e.tag == "liblog"])
        if drops:
            why = f"pid {drops[-1].pid} logged too fast for logd, and dropped {drops[-1].message} records"
            in_first_boot = self.opens_in_first_boot and len(self.spans) == 1
            return Gap(
                why, partial(remedies.later_window, time_ns=drops[-1].time_ns, in_first_boot=in_first_boot)
            )
        return None

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Return `work()`, and compute it only for the first of the checks that share this window."""
        key = key, self.spans[0].log, self.spans[0].start, len(self.spans)
        catch_up, found = self.device.conclusions.get(key, (None, None))
        if catch_up is not self.catch_up:
            found = work()
            self.device.conclusions[key] = self.catch_up, found
        return cast(T, found)


@dataclass(frozen=True)
class DumpedLog:
    """A window of a log that a recording of 0.1.0 holds as text, with nothing that would show a gap."""

    lines: tuple[LogRecord, ...]
    period: Window
    opens_in_first_boot = True

    def find(self, search: Search, *, from_the_boot: bool = False) -> Iterator[LogRecord]:
        return (line for line in search.among(self.lines) if from_the_boot or self.period.holds(line.time_ns))

    def each_boot(self) -> "list[Log]":
        return [self]

    def gaps_in(self, buffer: str) -> Iterator[Gap]:
        return iter(())

    def gap_in(self, buffer: str) -> Gap | None:
        return None

    def gap_in_any(self, buffers: Collection[str]) -> Gap | None:
        return None

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        return work()


Log = StreamedLog | DumpedLog


def _parse_text(answer: Answer) -> tuple[LogRecord, ...]:
    """Return the lines of a text dump. logcat's `printable` doubles each backslash, so undo that."""
    records = parse_records(answer, TAG_WIDTH)
    return tuple(record._replace(message=record.message.replace("\\\\", "\\")) for record in records)


def is_streamed(probe: Probe) -> bool:
    """Return whether the log can be followed. Only a recording of 0.1.0 lacks the stream."""
    return probe.can_ask(CAUGHT_UP)


def read_log(probe: Probe, period: Window, buffers: Collection[str] = SYSTEM_BUFFERS) -> Log:
    """Catch up with the device's log, and return this window of it."""
    if not is_streamed(probe):
        probe.evidence.notes.append("the recording does not show whether the log lost records")
        return DumpedLog(probe.ask(Query(dump_command(",".join(sorted(buffers))), _parse_text)), period)
    opened = run_answers(probe).ask(CAUGHT_UP) if period.opens_with_the_run else period.catch_up
    catch_up, device = probe.ask(CAUGHT_UP), probe.session.log
    last = device.boots.index(catch_up.log)
    start = opened if isinstance(opened, CatchUp) else None
    first = device.boots.index(start.log) if start else last - period.earlier_boots
    if first < 0:
        raise probe.cannot_see("cannot be seen: the log was not followed before the reboot")
    spans = [
        _span(device.boots[first], catch_up, start, period.since_ns),
        *(_span(log, catch_up, None) for log in device.boots[first + 1 : last + 1]),
    ]
    for broken in (each for span in spans for each in span.catch_ups if each.interruption):
        probe.evidence.notes.append(
            f"the log stream was interrupted and taken up again: {broken.interruption}"
        )
    return StreamedLog(tuple(spans), catch_up, device)


def _span(log: BootLog, catch_up: CatchUp, opened: CatchUp | None, since_ns: int | None = None) -> _Span:
    """Return a boot's log from a catch-up, a time or its start, up to `catch_up` or the boot's end."""
    end, catch_ups = log.store.count, log.catch_ups
    if log is catch_up.log:
        end, catch_ups = catch_up.position, [one for one in catch_ups if one.number <= catch_up.number]
    if opened:
        return _Span(log, opened.position, end, [one for one in catch_ups if one.number > opened.number])
    # What came during the run is in the window, whatever the clock did.
    start = (
        0 if since_ns is None or not catch_ups else min(log.first_since(since_ns), log.catch_ups[0].position)
    )
    return _Span(log, start, end, catch_ups, since_ns)


def mark(probe: Probe) -> Mark:
    """Catch up with the log, and return that place in it with the device's time."""
    state = probe.session.properties.now
    return Mark(probe.ask(NOW), probe.ask(BOOT_TIME), probe.session, probe.ask(CAUGHT_UP), state)


def weigh_gap(probe: Probe, gap: Gap | None, allow_gaps: bool) -> Unobservable | None:
    """Note a gap as a doubt, and return the error to raise. With `allow_gaps`, note only a caveat."""
    doubt = doubt_from_gap(probe, gap, allow_gaps)
    return probe.cannot_see(doubt) if doubt else None


def doubt_from_gap(probe: Probe, gap: Gap | None, allow_gaps: bool) -> str | None:
    """Return the doubt that a gap raises, without noting it. With `allow_gaps` it is a caveat instead."""
    if gap is None:
        return None
    if allow_gaps:
        probe.evidence.caveats.append(f"with allow_gaps, though {gap.why}")
        return None
    probe.point_to(CAUGHT_UP)
    return (
        f"cannot be seen whole: {gap.why}; {remedies.in_words(probe, gap.remedy)}, or set allow_gaps = true"
    )
