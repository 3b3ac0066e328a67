"""Collects a run's events as they come, and closes them into a Record.

Events may come from another process, and may stop coming at any point. Each check that was planned and has no
result by then gets one that says why.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from adbgate._util.clock import now
from adbgate.model import closing_faults, disproved, verdict
from adbgate.model.cause import Cause
from adbgate.model.record import (
    Chain,
    Change,
    CheckResult,
    Command,
    DeviceRecord,
    Record,
    Role,
    RunOptions,
    Soak,
    Status,
    Suite,
    Waiver,
)
from adbgate.model.run_fault import run_fault
from adbgate.model.waivers import Covered
from adbgate.run.aliases import contradicted_boots, without_aliases
from adbgate.run.common_causes import with_common_causes
from adbgate.run.loaded import with_loaded
from adbgate.run.masked import masked, masks_for
from adbgate.run.measurements import Measurements
from adbgate.run.rounds import Key, Rounds
from adbgate.run.subresults import with_subresults
from adbgate.session import events
from adbgate.session.recording.contents import Exchange, RecordingBuffer, RecordTo
from adbgate.session.staging import Staged
from adbgate.version import __version__


@dataclass
class ResultCollector:
    """Takes a run's events in `add`, and makes the record of them in `close`."""

    setup: events.Setup | None = None
    refusal: str = ""
    finished: bool = False
    recording: RecordingBuffer = field(default_factory=RecordingBuffer)
    html_pages: set[str] = field(default_factory=set)
    after_round: Callable[[Soak, RunOptions], None] = lambda soak, options: None
    _plan: events.Plan = field(default_factory=lambda: events.Plan(Suite(), {}))
    _left_out: events.LeftOut = field(default_factory=lambda: events.LeftOut(frozenset(), ""))
    pytest_status: int = 0
    _stopped: str = ""
    _chain: Chain | None = None
    _collected: list[events.Collected] = field(default_factory=list)
    _devices: dict[str, DeviceRecord] = field(default_factory=dict)
    _same_as: dict[str, str] = field(default_factory=dict)
    _loaded: set[tuple[str, str]] = field(default_factory=set)
    _secrets: set[events.Secret] = field(default_factory=set)
    _commands: dict[str, Command] = field(default_factory=dict)
    _outputs: dict[str, str] = field(default_factory=dict)
    """Each distinct output, so that the commands which gave it share one string."""
    _changes: dict[str, Change] = field(default_factory=dict)
    _results: dict[Key, CheckResult] = field(default_factory=dict)
    _subresults: dict[Key, list[events.Subresult]] = field(default_factory=dict)
    _waivers: dict[str, Waiver] = field(default_factory=dict)
    _covered: dict[str, dict[str, None]] = field(default_factory=dict)
    _timers: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    _measurements: Measurements = field(default_factory=Measurements)
    _rounds: Rounds = field(default_factory=Rounds)
    """In a soak it takes over the results, commands, changes and what was collected, after each round."""
    _round: events.RoundBegan | None = None
    """The one that is running."""

    def add(self, event: events.Event) -> None:
        match event:
            case events.Setup():
                self.setup = event
            case events.Plan():
                self._plan = event
            case events.LeftOut():
                self._left_out = event
            case Chain():
                self._chain = event
            case events.SecondName():
                self._same_as[event.name] = event.same_as
            case events.Secret():
                self._secrets.add(event)
            case events.HtmlPage():
                self.html_pages.add(event.path)
            case events.Loaded():
                self._loaded.update(event.files)
            case events.Refusal() if self._commands or self._rounds.soak.rounds:
                self.add(events.Stopped(event.message))
            case events.Refusal():
                self.refusal = self.refusal or event.message
            case events.Stopped():
                self._stopped = self._stopped or event.reason
            case events.Finished():
                self.finished, self.pytest_status = True, event.pytest_status
            case DeviceRecord():
                self._devices[event.name] = event
            case Command():
                event.stdout = self._outputs.setdefault(event.stdout, event.stdout)
                event.stderr = self._outputs.setdefault(event.stderr, event.stderr)
                self._commands[event.id] = event
            case Change():
                self._changes[event.id] = event
            case Waiver() if event.checks is not None or event.id not in self._waivers:
                self._waivers[event.id] = event
            case Covered():
                self._covered.setdefault(event.waiver, {})[event.what] = None
            case RecordTo() | Exchange():
                self.recording.add(event)
            case events.Timer():
                self._timers[event.device, event.check_id] = (event.started, event.seconds)
            case events.Additions() if (event.device, event.check_id) in self._results:
                result = self._results[event.device, event.check_id]
                result.properties, result.extras = event.properties, event.extras
            case events.Subresult():
                self._subresults.setdefault((event.result.device, event.result.id), []).append(event)
            case events.Collected():
                self._collected.append(event)
            case events.Measured():
                self._measurements.add(event, self._round.number if self._round else 1)
            case events.RoundBegan():
                self._round = event
            case events.RoundEnded():
                for file in self._end_round(event):
                    file.discard()
            case CheckResult():
                key = (event.device, event.id)
                self._results[key] = verdict.worse(self._results.get(key, event), event)

    @property
    def suite_paths(self) -> tuple[str, ...]:
        return self._plan.named

    def has_values_to_put_back(self) -> bool:
        return any(change.outcome == "to put back" for change in self._changes.values())

    def overdue(self, grace: float) -> bool:
        """Tell whether a check has outlived its timeout by `grace` seconds."""
        return any(
            seconds and now() - started > seconds + grace for started, seconds in self._timers.values()
        )

    def close(self, run_id: str, started_at: str) -> Record:
        """Return the record of the events so far. The collector stays as it is."""
        ending = closing_faults.Ending(self.finished, self._stopped, self.pytest_status)
        record, device_names = self._between_rounds()._record(run_id, started_at)
        record.checks = disproved.without_disproved(record)
        for boot, why in contradicted_boots(self._devices.values()).items():
            record.checks.append(run_fault(f"boot id {boot}", why, Cause.IN_DOUBT))
        record.checks += closing_faults.faults_of_the_run(record, ending, device_names)
        for result in record.checks:
            waiver = verdict.waiver_of(result, record)
            if waiver and result.subject not in waiver.covered:
                waiver.covered.append(result.subject)
        record.checks = with_common_causes(record)
        return masked(record, masks_for(self._secrets, record))

    def record_of(self, keys: Iterable[Key]) -> Record:
        """Return a record of these results alone, as they stand in the running round, less their extras."""
        found = [key for key in keys if key in self._results]
        results = [
            replace(with_subresults(self._results[key], self._subresults.get(key, ())), extras=[])
            for key in found
        ]
        ids = {command_id: None for result in results for command_id in result.commands}
        commands = [self._commands[command_id] for command_id in ids if command_id in self._commands]
        record = replace(self._so_far(), checks=results, commands=commands)
        return masked(record, masks_for(self._secrets, record))

    def attachments(self, record: Record) -> list[events.Collected]:
        """Return what was collected for the record's results, and which failures have no log."""
        masks = masks_for(self._secrets, record)
        collected = [
            replace(one, excerpt=tuple(map(masks.apply, one.excerpt)))
            for one in self._between_rounds()._all_collected()
        ]
        closed = {device.name for device in record.devices if device.closing_boot_id or not device.boot_ids}
        no_log = ("the log: the run ended before it was collected",)
        return collected + [
            events.Collected(result.device, (result.id,), left_out=no_log)
            for result in ([] if record.finished_at else record.checks)
            if result.status is Status.FAIL and result.device not in {"", *closed}
        ]

    def discard_files(self) -> None:
        """Delete the temporary files that wait to be attached."""
        for collected in self._all_collected():
            for file in collected.files:
                file.discard()

    @property
    def _setup(self) -> events.Setup:
        return self.setup or events.Setup("device", RunOptions(), (), None)

    def _all_collected(self) -> list[events.Collected]:
        return list(dict.fromkeys([*self._rounds.collected(), *self._collected]))

    def _between_rounds(self) -> "ResultCollector":
        """Return this collector or, if the run ended inside a round, a copy in which that round is ended."""
        if self._round is None:
            return self
        copy = replace(self, _rounds=deepcopy(self._rounds))
        copy._end_round(events.RoundEnded(0, whole=False))
        return copy

    def _record(self, run_id: str, started_at: str) -> tuple[Record, list[str]]:
        """Return the record before the run as a whole is judged, and the names of the devices that count."""
        setup = self._setup
        found = self._rounds.results(self._results)
        commands = list((self._rounds.commands(found.values()) | self._commands).values())
        known = [self._devices[name] for name in setup.devices if name in self._devices]
        devices, dropped = without_aliases(known, self._same_as, found.values(), commands)
        names = [name for name in setup.devices if name not in dropped]
        results = self._completed(found, names, self._chain.checks if self._chain else [])
        is_whole = self.finished and not self._stopped
        record = Record(
            source=setup.source,
            checks=[result for result in results if result.device not in dropped],
            run_id=run_id,
            adbgate_version=__version__,
            started_at=started_at,
            finished_at=datetime.now(UTC).isoformat(timespec="seconds") if is_whole else None,
            suite=with_loaded(self._plan.suite, self._loaded),
            options=setup.options,
            devices=devices,
            commands=[command for command in commands if command.device not in dropped],
            waivers=[replace(w, covered=list(self._covered.get(w.id, ()))) for w in self._waivers.values()],
            chain=self._chain,
            soak=self._rounds.close(dropped) if setup.options.soaks else None,
            measurements=self._measurements.of(device.name for device in devices),
            changes=self._changes_with(commands),
        )
        return record, names

    def _changes_with(self, commands: list[Command]) -> list[Change]:
        """Return the run's changes, each pointing only to those of its commands that the record keeps."""
        kept = {command.id for command in commands}
        changes = {change.id: change for change in self._rounds.changes} | self._changes
        return [replace(one, commands=[c for c in one.commands if c in kept]) for one in changes.values()]

    def _end_round(self, ended: events.RoundEnded) -> list[Staged]:
        """Hand the running round over to the soak's totals. Return the files that are no longer needed."""
        if self._round is None:
            return []
        results = self._completed(self._results, self._setup.devices, links=[])
        results = self._rounds.in_view_of_earlier(results, self._plan.suite)
        if not ended.whole:
            results = [r for r in results if (r.device, r.id) in self._results or r.status is Status.FAIL]
        status, commands = self._status_of_a_round(results), list(self._commands.values())
        # The values of a round that was cut short are put back after it.
        settled = [one for one in self._changes.values() if ended.whole and one.outcome != "to put back"]
        for change in settled:
            del self._changes[change.id]
        unneeded = self._rounds.add(self._round.number, status, results, commands, self._collected, settled)
        self._results, self._commands, self._collected, self._round = {}, {}, [], None
        self._subresults = {}
        self._outputs = {text: text for text in self._rounds.outputs()}
        if ended.whole:
            soak = self._rounds.soak
            soak.rounds, soak.seconds = soak.rounds + 1, ended.seconds
            soak.passed += status is Status.PASS
            self.after_round(soak, self._setup.options)
        return unneeded

    def _so_far(self) -> Record:
        """Return a record with no results, against which some can be judged."""
        return Record(
            source=self._setup.source,
            run_id="",
            adbgate_version=__version__,
            started_at=datetime.now(UTC).isoformat(),
            suite=self._plan.suite,
            options=self._setup.options,
            waivers=list(self._waivers.values()),
        )

    def _status_of_a_round(self, results: list[CheckResult]) -> Status:
        # Nothing runs under a device's second name, so its checks are always skipped.
        counting = (one for one in results if one.status is Status.FAIL or one.device not in self._same_as)
        return verdict.status_of_a_round(counting, self._so_far())

    def _completed(
        self, found: dict[Key, CheckResult], devices: Iterable[str], links: list[str]
    ) -> list[CheckResult]:
        """Return the results in the plan's order, with their roles, and with one for each that never came."""
        suite = self._plan.suite
        roles = dict.fromkeys(suite.required, Role.BASELINE) | dict.fromkeys(suite.own, Role.OWN)
        roles |= dict.fromkeys(links, Role.CHAIN)
        left = found | {
            key: with_subresults(found[key], self._subresults[key]) for key in self._subresults.keys() & found
        }
        results = [
            left.pop((device, check_id)) if (device, check_id) in left else self._missing(device, check_id)
            for device in devices
            for check_id in roles
        ]
        results += left.values()
        results += list(closing_faults.unclaimed_failures(self._commands.values(), results))
        return [replace(result, role=roles.get(result.id, Role.RUN)) for result in results]

    def _missing(self, device: str, check_id: str) -> CheckResult:
        """Return the result for a planned check that has none."""
        subject = self._plan.subjects.get(check_id, check_id)
        # pytest-timeout's thread method ends the whole process without a word.
        started, seconds = self._timers.get((device, check_id), (0, 0))
        if seconds and now() - started >= seconds * 0.99:
            cause, message = Cause.TIMED_OUT, f"timed out after {seconds:g} s"
        elif (device, check_id) in self._left_out.checks:
            cause, message = Cause.LEFT_OUT, f"not run: left out by {self._left_out.by}"
        elif self._round and device in self._round.without:
            cause, message = Cause.NO_DEVICE, "not run: the device was lost"
        elif self._stopped:
            cause, message = Cause.STOPPED, f"not run: {self._stopped}"
        elif check_id in self._plan.uncollected:
            cause, message = Cause.NOT_COLLECTED, "not run: pytest did not collect it"
        elif self.finished:
            cause, message = Cause.NOT_COLLECTED, "not run: a conftest, a plugin or an option passed over it"
        else:
            cause, message = Cause.STOPPED, "not run: the run ended early"
        return replace(run_fault(subject, message, cause), id=check_id, device=device)
