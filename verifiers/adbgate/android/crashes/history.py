"""Which crashes are in a window, and could any have been missed?

A crash can show in the crash buffer, in the log stream, as an am_crash event and in DropBox. This module
alone merges them. Each kind of `CrashHistory` differs only in which of them it may ask.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from adbgate.android.clock import BOOT_TIME
from adbgate.android.crashes.buffer import CRASHES, Crash, group_crashes, key_of
from adbgate.android.crashes.other_sources import OtherSources, read_other_sources
from adbgate.android.logs.losses import earlier_loss
from adbgate.android.logs.reading import Log, is_streamed, read_log, weigh_gap
from adbgate.android.logs.search import Search
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.window import Since, Window, not_begun, window
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.process_names import same_process
from adbgate.session.failures import Suspect, Trace
from adbgate.session.probe import Probe
from adbgate.timestamps import SECOND

MOST_SUSPECTS = 1000

_CRASH_BUFFER = Search(("crash",))
_SAME_CRASH_NS = 60 * SECOND
_UNNAMED = ("", "unknown")
"""ActivityManager calls a process that it has no record of "unknown"."""


class CrashHistory(ABC):
    """The crashes of one window. Making one reads the log; the other sources are asked only when needed.

    Crashes that the run itself caused are left out. Waivers are the caller's business.
    """

    def __init__(self, probe: Probe, with_excused: Sequence[Crash]) -> None:
        self._probe = probe
        self.with_excused = with_excused
        """The logged crashes, with those that the run caused."""

    def logged(self) -> list[Crash]:
        """Return the crashes that the crash buffer or the log stream holds."""
        if self.with_excused and self._probe.shared:
            # A query that was sent beside this one may yet turn out to have crashed.
            self._probe.shared.wait_for_all()
        return [crash for crash in self.with_excused if crash not in self._probe.session.excused_crashes]

    def reported(self) -> list[Crash]:
        """Return the crashes that only DropBox or an am_crash event shows."""
        return []

    @abstractmethod
    def gap(self) -> Unobservable | None:
        """Return why a crash could have been missed, and note that in the check's evidence."""

    @cached_property
    def _others(self) -> OtherSources | None:
        return read_other_sources(self._probe)

    def _unlogged(self, reports: Iterable[Crash], logged: Iterable[Crash]) -> list[Crash]:
        """Return one report of each crash that is neither logged nor excused."""
        known, found = list(logged), list[Crash]()
        for report in reports:
            if not any(_is_report_of(report, crash) for crash in chain(known, found)):
                found.append(report)
        excused = self._probe.session.excused_crashes
        return [crash for crash in found if not excused.explain(crash.process, crash.first_ns)]

    def _silenced(self) -> Unobservable | None:
        setting = silenced_by(self._probe, CRASH_TAGS)
        if not setting:
            return None
        name = setting.partition("=")[0]
        remedy = f"unset {name} on the device, and reboot it"
        return self._hidden(f"{setting} hides them", f"getprop {name}", remedy)

    def _hidden(self, why: str, command: str = "", *details: str) -> Unobservable:
        return self._probe.cannot_see(f"cannot show crashes: {why}", command, details)


class StreamedCrashes(CrashHistory):
    """Any window, from the log stream alone. It serves `device.crashes()` and `expect_crash`."""

    def __init__(self, probe: Probe, period: Window, *, allow_gaps: bool = False) -> None:
        self._allow_gaps = allow_gaps
        # A recording made by 0.1.0 holds only the buffer.
        self._log = read_log(probe, period) if is_streamed(probe) else None
        if self._log:
            super().__init__(probe, _crashes_in(self._log))
        else:
            super().__init__(probe, [crash for crash in probe.ask(CRASHES) if period.holds(crash.last_ns)])

    def gap(self) -> Unobservable | None:
        return weigh_gap(self._probe, self._log.gap_in("crash"), self._allow_gaps) if self._log else None


class BufferedCrashes(CrashHistory):
    """The run's own window, from the crash buffer and the other sources. It opens no log stream."""

    def __init__(self, probe: Probe) -> None:
        self._buffer = probe.ask(CRASHES)
        self.period = window(probe)
        # In a soak, expected crashes soon overflow the buffer.
        streamed, self._stream_is_whole = (
            _read_stream(probe, self.period) if probe.options.soaks else ((), False)
        )
        held = [crash for crash in self._buffer if self.period.holds(crash.last_ns)]
        super().__init__(probe, _merge(held, streamed, True) if self._stream_is_whole else held)

    def reported(self) -> list[Crash]:
        # A crash from just before the window may be filed inside it.
        reports = self._others.crashes(self._probe, self.period) if self._others else ()
        return self._unlogged(reports, [*self._buffer, *self.with_excused])

    def gap(self) -> Unobservable | None:
        error = self._silenced()
        if error:
            return error
        why = not_begun(self._probe, self.period)
        if why:
            return self._hidden(why)
        others, period, notes = self._others, self.period, self._probe.evidence.notes
        if not others:
            notes.append("the recording does not show whether the crash buffer lost records")
        elif not (self._stream_is_whole or period.opens_with_the_run):
            oldest_ns = self._buffer[0].first_ns if self._buffer else None
            loss = earlier_loss("crash", oldest_ns, others.counts, others.size, others.logd, period.boot_ns)
            if loss and loss.reaches(period.since_ns):
                why = f"has lost records, so a crash {period} may be gone: {loss.why}"
                return self._probe.cannot_see(f"{why}; reboot, or pass --since=now", others.shows_loss)
            notes += others.doubts(bool(self._buffer))
        return None


@dataclass(frozen=True)
class CrashSnapshot:
    """What the buffer and the other sources held at one moment."""

    buffer: tuple[Crash, ...]
    silenced: bool
    others: OtherSources | None

    @classmethod
    def take(cls, probe: Probe) -> "CrashSnapshot":
        return cls(probe.ask(CRASHES), bool(silenced_by(probe, CRASH_TAGS)), read_other_sources(probe))


class NewCrashes(CrashHistory):
    """The window since the first look's snapshot, from all sources.

    It compares records, not times: the device's clock may have been set back.
    """

    def __init__(self, probe: Probe, before: CrashSnapshot) -> None:
        self._before = before
        held = Counter(probe.ask(CRASHES)) - Counter(before.buffer)
        streamed, self._stream_is_whole = _read_stream(probe)
        super().__init__(probe, _merge(held.elements(), streamed, self._stream_is_whole, before.buffer))

    def reported(self) -> list[Crash]:
        before, after = self._before.others, self._others
        if not (before and after) or (after.events, after.entries) == (before.events, before.entries):
            return []
        reports = after.crashes(self._probe, Window(self._probe.ask(BOOT_TIME), None), before)
        return self._unlogged(reports, [*self._before.buffer, *self.with_excused])

    def gap(self) -> Unobservable | None:
        # The baseline check has already reported a log that was silenced from the start.
        error = None if self._before.silenced else self._silenced()
        before, after = self._before.others, self._others
        if error or self._stream_is_whole or not (before and after):
            return error
        why = after.loss_since(before, bool(self.with_excused))
        return self._hidden(f"{why} during the run", after.shows_loss) if why else None


def crashes(probe: Probe, *, since: Since, allow_gaps: bool) -> list[Crash]:
    """Return the crashes in the window, but for those that the run caused. Empty only if none was lost."""
    history = StreamedCrashes(probe, window(probe, since), allow_gaps=allow_gaps)
    found = history.logged()
    note_suspects(probe, found)
    error = history.gap()
    if error and not found:
        raise error
    return found


def note_suspects(probe: Probe, found: Sequence[Crash]) -> None:
    """Have the traces and log lines of these crashes collected, if the check does not pass."""
    probe.evidence.suspects += map(suspect_in, found[:MOST_SUSPECTS])


def suspect_in(crash: Crash) -> Suspect:
    """Return the crashed process, with the kind of trace that it should have left."""
    trace: Trace = "tombstone" if crash.kind == "native" else "dropbox"
    return Suspect(crash.process, crash.pid, crash.first_ns, trace)


def _crashes_in(log: Log) -> tuple[Crash, ...]:
    return log.once(_CRASH_BUFFER, lambda: group_crashes(log.find(_CRASH_BUFFER)))


def _read_stream(probe: Probe, period: Window | None = None) -> tuple[Sequence[Crash], bool]:
    """Return the crashes of a log stream that is already open, and whether it has lost none.

    With no `period`, return those since the stream was opened in this boot.
    """
    catch_ups = probe.session.log.catch_ups_in_this_boot()
    if catch_ups:
        # A suite that never read the log does not fail for the want of it.
        with suppress(QueryFailed):
            log = read_log(
                Probe(probe.session, counts=False), period or Window(0, None, catch_up=catch_ups[0])
            )
            return _crashes_in(log), log.gap_in("crash") is None
    return (), False


def _merge(
    held: Iterable[Crash], streamed: Sequence[Crash], stream_is_whole: bool, old: Collection[Crash] = ()
) -> list[Crash]:
    """Return the buffer's crashes, and then the stream's that are neither among those nor `old`."""
    starts = set(map(key_of, streamed))

    def is_remnant(crash: Crash) -> bool:
        """Return whether this is the rest of a streamed crash, whose first records a full buffer dropped."""
        within = (whole.first_ns <= crash.first_ns and crash.last_ns <= whole.last_ns for whole in streamed)
        return stream_is_whole and key_of(crash) not in starts and any(within)

    kept = [crash for crash in held if not is_remnant(crash)]
    known = set(map(key_of, (*old, *kept)))
    return kept + [crash for crash in streamed if key_of(crash) not in known]


def _is_report_of(report: Crash, crash: Crash) -> bool:
    if abs(report.first_ns - crash.first_ns) > _SAME_CRASH_NS:
        return False
    return (
        report.process in _UNNAMED or crash.process in _UNNAMED or same_process(report.process, crash.process)
    )
