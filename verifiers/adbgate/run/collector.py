"""Collects what happens in a run, as it happens, and closes it into a Record.

Entries may come from another process, and may stop coming at any point. Whatever was planned and
has no result is then a line of its own.
"""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from adbgate._util.clock import now
from adbgate.model.cause import Cause
from adbgate.model.record import (
    WRITTEN,
    Chain,
    Check,
    Command,
    DeviceRecord,
    Record,
    RunOptions,
    Status,
    Suite,
    Waiver,
)
from adbgate.model.verdict import waiver_of
from adbgate.model.waivers import Covered
from adbgate.run.aliases import contradicted_boots, without_aliases
from adbgate.run.common_causes import with_common_causes
from adbgate.session.events import (
    Additions,
    Collected,
    Event,
    Finished,
    Plan,
    Refusal,
    Setup,
    Stopped,
    Timer,
    Written,
    run_fault,
)
from adbgate.session.recording.contents import Exchange, RecordingBuffer, RecordTo
from adbgate.version import __version__

_SEVERITY = {Status.PASS: 0, Status.NOT_APPLICABLE: 1, Status.SKIP: 2, Status.FAIL: 3}


def worse(first: Check, later: Check) -> Check:
    """No later report clears an earlier failure."""
    return later if _SEVERITY[later.status] > _SEVERITY[first.status] else first


@dataclass
class ResultCollector:
    setup: Setup | None = None
    refusal: str = ""
    finished: bool = False
    chain: Chain | None = None
    recording: RecordingBuffer = field(default_factory=RecordingBuffer)
    collected: list[Collected] = field(default_factory=list)
    """It joins the record when the reports are written."""
    _plan: Plan = field(default_factory=lambda: Plan(Suite(), {}))
    pytest_status: int = 0
    _stopped: str = ""
    _devices: dict[str, DeviceRecord] = field(default_factory=dict)
    _commands: dict[str, Command] = field(default_factory=dict)
    _checks: dict[tuple[str, str], Check] = field(default_factory=dict)
    _waivers: dict[str, Waiver] = field(default_factory=dict)
    _covered: dict[str, dict[str, None]] = field(default_factory=dict)
    _timers: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)

    def add(self, event: Event) -> None:
        match event:
            case Setup():
                self.setup = event
            case Plan():
                self._plan = event
            case Written():
                files = self._plan.suite.files | dict.fromkeys(sorted(event.labels), WRITTEN)
                self._plan = replace(self._plan, suite=replace(self._plan.suite, files=files))
            case Refusal() if self._commands:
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
            case Check():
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

    def overdue(self, grace: float) -> bool:
        """Whether a check has outlived its timeout by `grace` seconds."""
        return any(
            seconds and now() - started > seconds + grace for started, seconds in self._timers.values()
        )

    def close(self, run_id: str, started_at: str) -> Record:
        setup = self.setup or Setup("device", RunOptions(), (), None)
        whole = self.finished and not self._stopped
        commands = list(self._commands.values())
        known = [self._devices[name] for name in setup.devices if name in self._devices]
        devices, dropped = without_aliases(known, list(self._checks.values()), commands)
        names = tuple(name for name in setup.devices if name not in dropped)
        record = Record(
            source=setup.source,
            checks=[line for line in self._lines(names) if line.device not in dropped],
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
        )
        record.checks += [
            run_fault(f"boot id {boot}", why) for boot, why in contradicted_boots(known).items()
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
        return record

    def _lines(self, devices: tuple[str, ...]) -> list[Check]:
        checks = dict(self._checks)
        lines = [
            checks.pop((device, check_id))
            if (device, check_id) in checks
            else self._missing(device, check_id)
            for device in devices
            for check_id in (*self._plan.suite.required, *(self.chain.checks if self.chain else ()))
        ]
        lines += checks.values()
        lines += self._unclaimed_failures({line.device for line in lines if line.status is Status.FAIL})
        return lines

    def _missing(self, device: str, check_id: str) -> Check:
        why = self._stopped or ("it was left out of the run" if self.finished else "the run ended early")
        if check_id in self._plan.uncollected and not self._stopped:
            why = "pytest did not collect it"
        line = replace(
            run_fault(self._plan.subjects.get(check_id, check_id), f"not run: {why}"),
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

    def _unclaimed_failures(self, already_failed: set[str]) -> list[Check]:
        lines = {}
        for command in list(self._commands.values()):
            if command.error and command.counts and command.device not in already_failed:
                line = run_fault(f"`{command.command}`", f"query failed: {command.error}", Status.FAIL)
                lines[command.device] = replace(
                    line, device=command.device, cause=Cause.QUERY_FAILED, commands=[command.id]
                )
        return list(lines.values())

    def _faults_of_a_green_run(self, lines: list[Check], devices: tuple[str, ...]) -> list[Check]:
        if self._stopped or not self.finished:
            return [run_fault("run", f"did not finish: {self._stopped or 'it ended early'}")]
        if self.pytest_status:
            return [run_fault("run", f"is in doubt: pytest itself ended with status {self.pytest_status}")]
        if devices and not self._plan.suite.required:
            return [run_fault("suite", "was not run: an option made pytest do something else")]
        own = set(self._plan.suite.own)
        checked = {
            line.device for line in lines if line.id in own and line.status is Status.PASS and line.commands
        }
        return [
            replace(
                run_fault("suite", "has no check of its own that applies and asks the device"), device=device
            )
            for device in devices
            if device not in checked
        ]
