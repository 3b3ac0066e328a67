"""Collects one device's evidence after its closing look, when its verdict is settled."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache

from adbgate._util.clock import steady_time
from adbgate._util.console import say
from adbgate.android.clock import NOW
from adbgate.android.crashes.buffer import Crash
from adbgate.android.crashes.history import suspect_in
from adbgate.android.logs.binary import EVENT_NAMES
from adbgate.android.window import run_answers, window
from adbgate.lab.options import Bugreport
from adbgate.model.errors import QueryFailed
from adbgate.model.process_names import same_process
from adbgate.model.record import Status
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.run.collecting.asking import Asker, or_left_out
from adbgate.run.collecting.bugreport import take_bugreport
from adbgate.run.collecting.excerpts import excerpt
from adbgate.run.collecting.traces import TITLES, Traces
from adbgate.run.collecting.window_log import WindowLog
from adbgate.session.events import Collected, Emit
from adbgate.session.failures import Failure, Suspect, Trace
from adbgate.session.probe import Probe
from adbgate.session.session import Session
from adbgate.session.staging import LeftOut, Staged
from adbgate.timestamps import SECOND, format_epoch

LONGEST = 60
"""Seconds for one device's log and traces."""
MOST_EXCERPTS = 20
MOST_TRACES = 10


def collect(monitored: MonitoredDevice, failures: Sequence[Failure], wanted: Bugreport, emit: Emit) -> None:
    """Attach the log and the traces to the failed checks, and take a bugreport if one is wanted."""
    session = monitored.session
    gone = "" if monitored.answered_at_the_end else "the device did not answer at the end of the run"
    if failures:
        with ExitStack() as cleanup:
            _Collection(session, gone, failures, emit).run(cleanup)
    has_failed = any(failure.check.status is Status.FAIL for failure in failures)
    if wanted == "always" or (wanted == "on-failure" and has_failed):
        name = session.target.name
        if not gone and session.transport.unrecorded():
            say(f"adbgate: {name}: taking a bugreport, which can take minutes", to=sys.stderr)
        with or_left_out("the bugreport", Collected(name, ()), emit):
            emit(Collected(name, (), (take_bugreport(session, gone),)))


class _Collection:
    def __init__(self, session: Session, gone: str, failures: Sequence[Failure], emit: Emit) -> None:
        self._session = session
        self._gone = gone
        self._asker = Asker(session, LONGEST, gone)
        self._failures = {failure.check.id: failure for failure in failures}
        self._suspects = {failure.check.id: failure.suspects for failure in failures}
        self._emit = emit

    def run(self, cleanup: ExitStack) -> None:
        """Collect it all.

        The log is read first, as it may wrap, and written last, as that can take all the time there is.
        """
        everyone, log = self._for(*self._failures), None
        with or_left_out("the log", everyone, self._emit):
            since_ns = self._since()
            log = self._read_log(since_ns, cleanup)
            moments = self._moments()
            self._tie_suspects_to(log.crashes())
        with or_left_out("the traces", everyone, self._emit):
            self._attach_traces()
        if log:
            with or_left_out("the log", everyone, self._emit):
                self._attach_log(log, since_ns, moments)

    def _for(self, *check_ids: str) -> Collected:
        return Collected(self._session.target.name, check_ids)

    def _since(self) -> int | None:
        """Return when the run's window opens, from the first look's answers."""
        with suppress(QueryFailed):
            return window(run_answers(Probe(self._session, counts=False))).since_ns
        return None

    def _read_log(self, since_ns: int | None, cleanup: ExitStack) -> WindowLog:
        stream = self._session.log
        # What a dying device still sent may be the best evidence of all.
        stream.end_boot()
        if any(boot.store.count for boot in stream.boots):
            log = WindowLog.streamed(stream.boots, since_ns)
            why = self._gone or ("the stream could not catch up" if stream.boots[-1].is_behind else "")
            if why:
                log.lacks.append(f"its end may be missing: {why}")
        else:
            log = WindowLog.dumped(self._asker, since_ns, cleanup)
        with suppress(LeftOut):
            log.event_names = self._asker.ask(EVENT_NAMES)
        return log

    def _moments(self) -> dict[str, int]:
        """Return when each check failed, on the device's clock, or nothing if the device gives no time."""
        with suppress(LeftOut):
            device_ns, host = self._asker.ask(NOW), steady_time()
            return {key: device_ns - int((host - one.at) * SECOND) for key, one in self._failures.items()}
        return {}

    def _tie_suspects_to(self, crashes: Sequence[Crash]) -> None:
        """Give each suspect that is known only by name the pid and time of its latest crash."""
        latest = {crash.process: suspect_in(crash) for crash in crashes if crash.process}

        def tied(suspect: Suspect) -> Suspect:
            same = (
                one for name, one in latest.items() if same_process(name, suspect.process, may_be_cut=True)
            )
            return next(same, suspect) if suspect.time_ns is None else suspect

        self._suspects = {key: tuple(map(tied, suspects)) for key, suspects in self._suspects.items()}

    def _attach_traces(self) -> None:
        """Attach the suspects' traces. Of a process that crashed many times, take only the first."""
        wanted: dict[Suspect, list[str]] = defaultdict(list)
        for check_id, suspects in self._suspects.items():
            for suspect in {(one.process, one.trace): one for one in suspects[::-1] if one.trace}.values():
                wanted[suspect].append(check_id)
        traces, by_time = Traces(self._asker), sorted(wanted, key=lambda one: one.time_ns or 0)
        for suspect in by_time[:MOST_TRACES]:
            files, left_out = _first_trace(traces, suspect)
            self._emit(replace(self._for(*wanted[suspect]), files=files, left_out=left_out))
        others = {check_id: None for suspect in by_time[MOST_TRACES:] for check_id in wanted[suspect]}
        if others:
            why = f"further traces: a device gives at most {MOST_TRACES}"
            self._emit(replace(self._for(*others), left_out=(why,)))

    def _attach_log(self, log: WindowLog, since_ns: int | None, moments: dict[str, int]) -> None:
        position_at, lines_around = cache(log.position_at), cache(lambda *place: excerpt(log, *place))
        places: dict[str, tuple[Suspect, int]] = {}
        for check_id, suspects in self._suspects.items():
            dated = (one for one in suspects if one.time_ns is not None)
            suspect = next(dated, suspects[-1] if suspects else Suspect())
            time_ns = suspect.time_ns or moments.get(check_id)
            places[check_id] = suspect, log.end if time_ns is None else position_at(time_ns)
        failed = [key for key, failure in self._failures.items() if failure.check.status is Status.FAIL]
        for check_id in failed[:MOST_EXCERPTS] if log.parts else ():
            self._emit(replace(self._for(check_id), excerpt=tuple(lines_around(*places[check_id]))))
        title = f"the log since {'boot' if since_ns is None else format_epoch(since_ns)}"
        file = log.as_text(title, {position for _, position in places.values()}, self._asker)
        lacks = tuple(f"part of the log: {why}" for why in log.lacks)
        self._emit(replace(self._for(*places), files=(file,), left_out=lacks))


def _first_trace(traces: Traces, suspect: Suspect) -> tuple[tuple[Staged, ...], tuple[str, ...]]:
    """Return a suspect's trace, and why each kind that was tried is left out.

    DropBox has a copy of what the shell may not read.
    """
    reasons: list[str] = []
    kinds: list[Trace] = [suspect.trace or "dropbox", "dropbox"]
    for trace in dict.fromkeys(kinds):
        try:
            return (traces.of(suspect, trace),), tuple(reasons)
        except LeftOut as error:
            reasons.append(f"{TITLES[trace]} of {suspect.process or 'an unnamed process'}: {error}")
    return (), tuple(reasons)
