"""Which crashes are in a window, and could any have been missed?

A crash can show in the crash buffer, in the log stream, as an am_crash event, in DropBox and as a tombstone.
This module alone merges them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from adbgate._util.text import shorten
from adbgate.android.clock import BOOT_TIME
from adbgate.android.crashes import dropbox
from adbgate.android.crashes.accounting import further_crashes
from adbgate.android.crashes.buffer import (
    CRASHES,
    Crash,
    Origin,
    command_for,
    group_crashes,
    key_of,
    reported_crash,
)
from adbgate.android.crashes.dating import StoredDates
from adbgate.android.crashes.other_sources import OtherSources, read_other_sources
from adbgate.android.crashes.tombstones import FOLDER, TOMBSTONES
from adbgate.android.logs.losses import earlier_loss
from adbgate.android.logs.reading import Log, is_streamed, read_log, weigh_gap
from adbgate.android.logs.search import Search
from adbgate.android.logs.silencing import CRASH_TAGS, blind_time, once_silenced_by, silenced_by
from adbgate.android.window import Boot, Since, Window, not_begun, window
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.session.failures import Suspect, Trace
from adbgate.session.probe import Probe

MOST_SUSPECTS = 1000

_EVENTS = (Origin.JAVA_EVENT, Origin.NATIVE_EVENT)
_CRASH_BUFFER = Search(("crash",))


@dataclass(frozen=True)
class CrashSnapshot:
    """What the buffer and the other sources held at one moment."""

    buffer: tuple[Crash, ...]
    silenced: bool
    others: OtherSources | None

    @classmethod
    def take(cls, probe: Probe) -> "CrashSnapshot":
        return cls(probe.ask(CRASHES), bool(silenced_by(probe, CRASH_TAGS)), read_other_sources(probe))


class CrashHistory:
    """The crashes of one window. Each source is asked once, when a question first needs it.

    A window that opens at a snapshot goes by records, not times: the device's clock may have been set back.
    Crashes that the run itself caused are left out. Waivers are the caller's business.
    """

    def __init__(self, probe: Probe, since: Since | Boot | CrashSnapshot = Boot.PRESENT) -> None:
        self.probe = probe
        self._since = since
        self._before = since if isinstance(since, CrashSnapshot) else None

    @cached_property
    def period(self) -> Window:
        if isinstance(self._since, CrashSnapshot):
            catch_ups = self.probe.session.log.catch_ups_in_this_boot()
            return Window(0, None, catch_up=catch_ups[0] if catch_ups else None)
        return window(self.probe, self._since)

    @cached_property
    def log(self) -> Log:
        """The window's log. This opens the stream."""
        return read_log(self.probe, self.period)

    @cached_property
    def tombstones(self) -> dict[str, int] | str:
        """When each tombstone was written, also before the window, or why they cannot be listed."""
        listed = self.probe.ask(TOMBSTONES)
        return f"{FOLDER}: {listed}" if isinstance(listed, str) else listed

    @cached_property
    def dates(self) -> StoredDates:
        """Whether the date of a tombstone or a DropBox entry places it in this boot."""
        return StoredDates(self.probe, lambda: self._dropbox)

    def entries(self, *tags: re.Pattern[str]) -> tuple[dropbox.Entry, ...] | str:
        """Return DropBox's entries with these tags, also from before the window, or why it lists none."""
        return dropbox.with_tags(self._dropbox, *tags)

    def streamed(self, *, with_excused: bool = False) -> list[Crash]:
        """Return the crashes in `log`, which holds them across a reboot or a cleared buffer."""
        # A recording made by 0.1.0 holds only the buffer.
        found = _crashes_in(self.log) if is_streamed(self.probe) else self._held()
        return list(found) if with_excused else self._unexcused(found)

    def gap_in_stream(self, *, allow_gaps: bool = False) -> Unobservable | None:
        """Return why `streamed` could have missed a crash, and note that in the check's evidence."""
        return (
            weigh_gap(self.probe, self.log.gap_in("crash"), allow_gaps) if is_streamed(self.probe) else None
        )

    def logged(self) -> list[Crash]:
        """Return the crashes in the crash buffer, and in a log stream that is already open."""
        return self._unexcused(self._merged)

    def reported(self) -> list[Crash]:
        """Return one report of each crash that only DropBox or an am_crash event shows."""
        return [report for report, doubt in self._further if not doubt]

    @cached_property
    def _further(self) -> list[tuple[Crash, str]]:
        """The reports of crashes that are not in the log, each with why it may be an earlier boot's."""
        # A crash from just before the window may be filed inside it.
        held = self._before.buffer if self._before else self._buffer
        logged, reports = [*held, *self._merged], self._reports()
        if not reports:
            return []
        known = {key_of(crash): crash for crash in logged} | self.probe.session.excused_crashes.crashes
        return [
            (one, "" if one._origin in _EVENTS else self.dates.doubt_of_entry(one.first_ns))
            for one in further_crashes(reports, known.values())
        ]

    def gap(self) -> Unobservable | None:
        """Return why `logged` and `reported` could have missed a crash, and note that in the evidence."""
        # The baseline check has already reported a log that was silenced from the start.
        is_reported = self._before and self._before.silenced
        setting = "" if is_reported else silenced_by(self.probe, CRASH_TAGS)
        if setting:
            name = setting.partition("=")[0]
            remedy = f"unset {name} on the device, and reboot it"
            return self._hidden(f"{setting} hides them", f"getprop {name}", remedy)
        setting = "" if is_reported else once_silenced_by(self.probe, self.period, CRASH_TAGS)
        if setting:
            remedy = f"silence other tags one by one, and leave {', '.join(CRASH_TAGS)} at E or below"
            return self._hidden(f"{setting} hid them for a time during the run", "", remedy)
        why = not_begun(self.probe, self.period)
        if why:
            return self._hidden(why)
        if self.is_cut_short:
            return self._hidden("logd holds more records than it sent; run again", CRASHES.command)
        for report, doubt in self._further:
            if doubt and not self.probe.session.waivers.cover_crash(report.process, report.headline):
                return self.probe.cannot_see(
                    f"cannot be judged: {shorten(report.headline)} {doubt}", command_for(report)
                )
        return self._loss_since(self._before) if self._before else self._earlier_loss()

    @property
    def is_cut_short(self) -> bool:
        """Whether logd counts more records than the dump has lines. logcat exits 0 when logd hangs up."""
        counts = self._others.counts if self._others else None
        return counts is not None and counts.held > sum(crash.records for crash in self._buffer)

    def afresh(self) -> "CrashHistory":
        """Return the same window's history, with every source still to be asked."""
        return CrashHistory(replace(self.probe, shared=None), self._since)

    @cached_property
    def _buffer(self) -> tuple[Crash, ...]:
        return self.probe.ask(CRASHES)

    @cached_property
    def _dropbox(self) -> tuple[dropbox.Entry, ...] | str:
        return self.probe.ask(dropbox.DROPBOX)

    @cached_property
    def _others(self) -> OtherSources | None:
        return read_other_sources(self.probe)

    @cached_property
    def _open_stream(self) -> tuple[Sequence[Crash], bool]:
        """The crashes of a log stream that is already open, and whether it has lost none."""
        # Before any check, the buffer is enough. In a soak's later rounds, expected crashes overflow it.
        if (self._before or self.probe.options.soaks) and self.probe.session.log.catch_ups_in_this_boot():
            # A suite that never read the log does not fail for the want of it.
            with suppress(QueryFailed):
                log = read_log(Probe(self.probe.session, counts=False), self.period)
                return _crashes_in(log), log.gap_in("crash") is None
        return (), False

    def _held(self) -> list[Crash]:
        """Return the buffer's crashes that lie in the window."""
        if self._before:
            return list((Counter(self._buffer) - Counter(self._before.buffer)).elements())
        buffer, period = self._buffer, self.period
        return [crash for crash in buffer if period.holds(crash.last_ns)]

    @cached_property
    def _merged(self) -> list[Crash]:
        """The buffer's crashes, and then those that only the open stream has."""
        held = self._held()
        streamed, is_whole = self._open_stream
        if is_whole:
            held = _without_remnants(held, streamed)
        known = set(map(key_of, chain(held, self._before.buffer if self._before else ())))
        return held + [crash for crash in streamed if key_of(crash) not in known]

    def _unexcused(self, found: Sequence[Crash]) -> list[Crash]:
        if found and self.probe.shared:
            # A query that was sent beside this one may yet turn out to have crashed.
            self.probe.shared.wait_for_all()
        return self.probe.session.excused_crashes.leave_out(found)

    def _reports(self) -> list[Crash]:
        """Return the window's am_crash events and DropBox entries. One crash may be both."""
        others, period = self._others, self.period
        if not others:
            return []
        events, entries = Counter(others.events), Counter(others.entries)
        earlier = self._before and self._before.others
        if earlier:
            if (others.events, others.entries) == (earlier.events, earlier.entries):
                return []
            events, entries = events - Counter(earlier.events), entries - Counter(earlier.entries)
            period = replace(period, boot_ns=self.probe.ask(BOOT_TIME))
        reports = [event for event in events.elements() if period.holds(event.first_ns)]
        for filed in dropbox.filed_in(self.probe, entries.elements(), period):
            cause = f"known from the dropbox entry {filed.tag}"
            reports.append(reported_crash(filed.process, cause, filed.time_ns, filed.command, filed.origin))
        return reports

    def _loss_since(self, before: CrashSnapshot) -> Unobservable | None:
        _, stream_is_whole = self._open_stream
        if stream_is_whole or not (before.others and self._others):
            return None
        why = self._others.loss_since(before.others, bool(self._merged))
        return self._hidden(f"{why} during the run", self._others.shows_loss) if why else None

    def _earlier_loss(self) -> Unobservable | None:
        others, period, notes = self._others, self.period, self.probe.evidence.notes
        _, stream_is_whole = self._open_stream
        if not others:
            notes.append("the recording does not show whether the crash buffer lost records")
        elif not (stream_is_whole or period.opens_with_the_run):
            oldest_ns = self._buffer[0].first_ns if self._buffer else None
            loss = earlier_loss("crash", oldest_ns, others.counts, others.size, others.logd, period.boot_ns)
            if loss and loss.reaches(period.since_ns):
                self.probe.evidence.times.append(period.start)
                why = f"has lost records, so a crash {period} may be gone: {loss.why}"
                return self.probe.cannot_see(f"{why}; reboot, or pass --since=now", others.shows_loss)
            notes += others.doubts(bool(self._buffer))
        return None

    def _hidden(self, why: str, command: str = "", *details: str) -> Unobservable:
        return self.probe.cannot_see(f"cannot show crashes: {why}", command, details)


def crashes(probe: Probe, *, since: Since, allow_gaps: bool) -> list[Crash]:
    """Return the crashes in the window, but for those that the run caused. Empty only if none was lost."""
    history = CrashHistory(probe, since)
    found = history.streamed()
    note_suspects(probe, found)
    why = blind_time(probe, history.period, CRASH_TAGS)
    error = (
        probe.cannot_see(f"cannot be seen: {why}") if why else history.gap_in_stream(allow_gaps=allow_gaps)
    )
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


def _without_remnants(held: Iterable[Crash], streamed: Sequence[Crash]) -> list[Crash]:
    """Drop the rest of a streamed crash whose first records a full buffer has lost: it is no second crash."""
    starts = set(map(key_of, streamed))
    return [
        crash
        for crash in held
        if key_of(crash) in starts
        or not any(whole.first_ns <= crash.first_ns and crash.last_ns <= whole.last_ns for whole in streamed)
    ]
