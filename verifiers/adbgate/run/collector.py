"""Collects what happens in a run, as it happens, and closes it into a Record.

Entries may come from another process, and may stop coming at any point. Whatever was planned and
has no result is then a line of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from adbgate._util.clock import now
from adbgate.model.cause import Cause
from adbgate.model.record import (
    WRITTEN,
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
from adbgate.model.verdict import how_far, is_cut_short, waiver_of
from adbgate.model.waivers import Covered
from adbgate.run.aliases import contradicted_boots, without_aliases
from adbgate.run.common_causes import with_common_causes
from adbgate.run.masked import mask_record, masks_for
from adbgate.run.measurements import Measurements
from adbgate.run.rounds import Key, Rounds, worse
from adbgate.session.events import (
    Additions,
    Collected,
    Event,
    Finished,
    Measured,
    Plan,
    Refusal,
    RoundBegan,
    RoundEnded,
    SecondName,
    Secret,
    Setup,
    Stopped,
    Timer,
    Written,
    run_fault,
)
from adbgate.session.recording.contents import Exchange, RecordingBuffer, RecordTo
from adbgate.version import __version__


@dataclass
class ResultCollector:
    setup: Setup | None = None
    refusal: str = ""
    finished: bool = False
    chain: Chain | None = None
    recording: RecordingBuffer = field(default_factory=RecordingBuffer)
    collected: list[Collected] = field(default_factory=list)
    """It joins the record when the reports are written."""
    after_round: Callable[[Soak, RunOptions], None] = lambda soak, options: None
    _plan: Plan = field(default_factory=lambda: Plan(Suite(), {}))
    pytest_status: int = 0
    _stopped: str = ""
    _devices: dict[str, DeviceRecord] = field(default_factory=dict)
    _same_as: dict[str, str] = field(default_factory=dict)
    _secrets: set[Secret] = field(default_factory=set)
    _commands: dict[str, Command] = field(default_factory=dict)
    _changes: dict[str, Change] = field(default_factory=dict)
    _checks: dict[tuple[str, str], CheckResult] = field(default_factory=dict)
    _waivers: dict[str, Waiver] = field(default_factory=dict)
    _covered: dict[str, dict[str, None]] = field(default_factory=dict)
    _timers: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    _measurements: Measurements = field(default_factory=Measurements)
    _rounds: Rounds = field(default_factory=Rounds)
    """In a soak it takes over the lines, commands, changes and what was collected, after each round."""
    _round: RoundBegan | None = None
    """The one that is running."""

    def add(self, event: Event) -> None:
        match event:
            case Setup():
                self.setup = event
            case Plan():
                self._plan = event
            case Chain():
                self.chain = event
            case SecondName():
                self._same_as[event.name] = event.same_as
            case Secret():
                self._secrets.add(event)
            case Written():
                files = self._plan.suite.files | dict.fromkeys(sorted(event.labels), WRITTEN)
                self._plan = replace(self._plan, suite=replace(self._plan.suite, files=files))
            case Refusal() if self._commands or self._rounds.soak.rounds:
                self.add(Stopped(event.message))
            case Refusal():
                self.refusal = self.refusal or event.message
            case Stopped():
                self._stopped = self._stopped or event.reason
            case Finished():
                self.finished, self.pytest_status = True, event.pytest_status
            case DeviceRecord():
                self._devices[event.name] = event
            case Command():
                self._commands[event.id] = event
            case Change():
                self._changes[event.id] = event
            case Waiver():
                self._waivers.setdefault(event.id, event)
            case Covered():
                self._covered.setdefault(event.waiver, {})[event.what] = None
            case RecordTo() | Exchange():
                self.recording.add(event)
            case Timer():
                self._timers[event.device, event.check_id] = (event.started, event.seconds)
            case Additions() if line := self._checks.get((event.device, event.check_id)):
                line.properties, line.extras = event.properties, event.extras
            case Collected():
                self.collected.append(event)
            case Measured():
                self._measurements.add(event, self._round.number if self._round else 1)
            case RoundBegan():
                self._round = event
            case RoundEnded():
                self._end_round(event)
            case CheckResult():
                key = (event.device, event.id)
                self._checks[key] = worse(self._checks.get(key, event), event)

    @property
    def suite_paths(self) -> tuple[str, ...]:
        return self._plan.named

    def uncollected(self, record: Record) -> list[Collected]:
        """Says so for each failure whose device never got to the end of the run."""
        closed = {one.name for one in record.devices if one.closing_boot_id or not one.boot_ids}
        return [
            Collected(line.device, (line.id,), left_out=("the log: the run ended before it was collected",))
            for line in ([] if record.finished_at else record.checks)
            if line.status is Status.FAIL and line.device not in {"", *closed}
        ]

    def has_values_to_put_back(self) -> bool:
        return any(change.outcome == "to put back" for change in self._changes.values())

    def overdue(self, grace: float) -> bool:
        """Whether a check has outlived its timeout by `grace` seconds."""
        return any(
            seconds and now() - started > seconds + grace for started, seconds in self._timers.values()
        )

    def close(self, run_id: str, started_at: str) -> Record:
        setup, whole = self._setup, self.finished and not self._stopped
        self._end_round(RoundEnded(0, whole=False))
        checks = self._rounds.lines(self._checks)
        commands = list((self._rounds.commands(checks.values()) | self._commands).values())
        self.collected = list(dict.fromkeys([*self._rounds.collected(), *self.collected]))
        known = [self._devices[name] for name in setup.devices if name in self._devices]
        devices, dropped = without_aliases(known, self._same_as, list(checks.values()), commands)
        names = tuple(name for name in setup.devices if name not in dropped)
        record = Record(
            source=setup.source,
            checks=[line for line in self._lines(checks, names) if line.device not in dropped],
            run_id=run_id,
            adbgate_version=__version__,
            started_at=started_at,
            finished_at=datetime.now(UTC).isoformat(timespec="seconds") if whole else None,
            suite=self._plan.suite,
            options=setup.options,
            devices=devices,
            commands=[command for command in commands if command.device not in dropped],
            waivers=[replace(w, covered=list(self._covered.get(w.id, ()))) for w in self._waivers.values()],
            chain=self.chain,
            soak=self._rounds.close(dropped) if setup.options.soaks else None,
            measurements=self._measurements.of(device.name for device in devices),
            changes=self._changes_with(commands),
        )
        if record.soak and is_cut_short(record.soak, setup.options):
            why = self._stopped or (
                "no device was left" if self.finished and record.soak.rounds else "the run ended early"
            )
            message = f"was cut short after {how_far(record.soak, setup.options)}: {why}"
            record.checks.append(run_fault("soak", message, Cause.STOPPED))
        record.checks += [
            run_fault(f"boot id {boot}", why, Cause.IN_DOUBT)
            for boot, why in contradicted_boots(known).items()
        ]
        # A later run can make a lost device good, so its lines must not hide a fault of this run.
        lost = {line.device for line in record.checks if line.id == "run:unreachable"}
        blocking = False
        for line in record.checks:
            if waiver := waiver_of(line, record):
                waiver.covered = list(dict.fromkeys([*waiver.covered, line.subject]))
            blocking |= not waiver and line.status in (Status.FAIL, Status.SKIP) and line.device not in lost
        if not blocking:
            reached = tuple(name for name in names if name not in lost)
            record.checks += self._faults_of_a_green_run(record.checks, reached)
        record.checks = with_common_causes(record)
        mask_record(record, masks := masks_for(self._secrets, record))
        self.collected = [
            replace(one, excerpt=tuple(map(masks.apply, one.excerpt))) for one in self.collected
        ]
        return record

    @property
    def _setup(self) -> Setup:
        return self.setup or Setup("device", RunOptions(), (), None)

    def _changes_with(self, commands: list[Command]) -> list[Change]:
        kept = {command.id for command in commands}
        changes = {change.id: change for change in self._rounds.changes} | self._changes
        return [replace(one, commands=[c for c in one.commands if c in kept]) for one in changes.values()]

    def _end_round(self, ended: RoundEnded) -> None:
        if self._round is None:
            return
        lines = self._lines(self._checks, self._setup.devices)
        if not ended.whole:
            lines = [
                one for one in lines if (one.device, one.id) in self._checks or one.status is Status.FAIL
            ]
        commands, self._commands = self._commands, {}
        status, soak = self._status_of_a_round(lines), self._rounds.soak
        # The values of a round that was cut short are put back after it.
        settled = [one for one in self._changes.values() if ended.whole and one.outcome != "to put back"]
        for change in settled:
            del self._changes[change.id]
        self._rounds.add(self._round.number, status, lines, list(commands.values()), self.collected, settled)
        self._checks, self.collected, self._round = {}, [], None
        if ended.whole:
            soak.rounds, soak.seconds = soak.rounds + 1, ended.seconds
            soak.passed += status is Status.PASS
            self.after_round(soak, self._setup.options)

    def _status_of_a_round(self, lines: list[CheckResult]) -> Status:
        if any(line.status is Status.FAIL for line in lines):
            return Status.FAIL
        so_far = Record(
            source=self._setup.source,
            run_id="",
            adbgate_version=__version__,
            started_at=datetime.now(UTC).isoformat(),
            suite=self._plan.suite,
            waivers=list(self._waivers.values()),
        )
        skips = (line for line in lines if line.status is Status.SKIP and line.device not in self._same_as)
        return Status.PASS if all(waiver_of(line, so_far) for line in skips) else Status.SKIP

    def _lines(self, found: dict[Key, CheckResult], devices: tuple[str, ...]) -> list[CheckResult]:
        checks = dict(found)
        lines = [
            checks.pop((device, check_id))
            if (device, check_id) in checks
            else self._missing(device, check_id)
            for device in devices
            for check_id in (*self._plan.suite.required, *(self.chain.checks if self.chain else ()))
        ]
        lines += checks.values()
        lines += self._unclaimed_failures({line.device for line in lines if line.status is Status.FAIL})
        roles = dict.fromkeys(self._plan.suite.required, Role.BASELINE)
        roles |= dict.fromkeys(self._plan.suite.own, Role.OWN)
        roles |= dict.fromkeys(self.chain.checks if self.chain else (), Role.CHAIN)
        return [replace(line, role=roles.get(line.id, Role.RUN)) for line in lines]

    def _missing(self, device: str, check_id: str) -> CheckResult:
        if self._round and device in self._round.without:
            cause, why = Cause.NO_DEVICE, "the device was lost"
        elif self._stopped:
            cause, why = Cause.STOPPED, self._stopped
        elif check_id in self._plan.uncollected:
            cause, why = Cause.NOT_COLLECTED, "pytest did not collect it"
        elif self.finished:
            cause, why = Cause.LEFT_OUT, "it was left out of the run"
        else:
            cause, why = Cause.STOPPED, "the run ended early"
        line = replace(
            run_fault(self._plan.subjects.get(check_id, check_id), f"not run: {why}", cause),
            id=check_id,
            device=device,
        )
        # pytest-timeout's thread method ends the whole process without a word.
        started, seconds = self._timers.get((device, check_id), (0, 0))
        if seconds and now() - started >= seconds * 0.99:
            return replace(
                line, status=Status.FAIL, cause=Cause.TIMED_OUT, message=f"timed out after {seconds:g} s"
            )
        return line

    def _unclaimed_failures(self, already_failed: set[str]) -> list[CheckResult]:
        lines = {}
        for command in list(self._commands.values()):
            if command.error and command.counts and command.device not in already_failed:
                line = run_fault(f"`{command.command}`", f"query failed: {command.error}", Cause.QUERY_FAILED)
                lines[command.device] = replace(line, device=command.device, commands=[command.id])
        return list(lines.values())

    def _faults_of_a_green_run(self, lines: list[CheckResult], devices: tuple[str, ...]) -> list[CheckResult]:
        if self._stopped or not self.finished:
            return [run_fault("run", f"did not finish: {self._stopped or 'it ended early'}", Cause.STOPPED)]
        if self.pytest_status:
            return [
                run_fault(
                    "run",
                    f"is in doubt: pytest itself ended with status {self.pytest_status}",
                    Cause.IN_DOUBT,
                )
            ]
        if devices and not self._plan.suite.required:
            return [
                run_fault(
                    "suite", "was not run: an option made pytest do something else", Cause.NOT_COLLECTED
                )
            ]
        own = set(self._plan.suite.own) - set(self._plan.suite.actions)
        checked = {
            line.device for line in lines if line.id in own and line.status is Status.PASS and line.commands
        }
        return [
            replace(
                run_fault(
                    "suite",
                    "has no check of its own that applies and asks the device: add one",
                    Cause.NO_QUESTION,
                ),
                device=device,
            )
            for device in devices
            if device not in checked
        ]
