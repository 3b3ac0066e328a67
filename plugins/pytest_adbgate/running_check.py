"""One pytest item as a check, from setup to teardown."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pytest

from adbgate._util.text import visible
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, passed, skipped
from adbgate.model.record import Command, Status
from adbgate.run.check import CheckInProgress
from adbgate.session.events import Collected, Emit
from adbgate.session.probe import CheckEvidence, Listener, Probe
from adbgate.session.session import Reply
from adbgate.session.staging import Staged
from pytest_adbgate import outcomes
from pytest_adbgate.body import Body
from pytest_adbgate.device_tuple import DeviceTuple
from pytest_adbgate.failing_query import Origins
from pytest_adbgate.identity import Identity

RUNNING = pytest.StashKey["RunningCheck"]()

FixtureAnswers = dict[str, dict[str, Probe]]
"""By a fixture's name, and then a device's, what the fixture's latest setup learned."""

Waiting = Callable[[float], AbstractContextManager[None]]


@dataclass
class DeviceListener(Listener):
    """Follows one of a check's devices."""

    name: str
    check_id: str
    on_question: Callable[[str], None]
    on_answer: Callable[[Reply[Any]], None]
    emit: Emit
    on_wait: Waiting

    def asking(self) -> None:
        self.on_question(self.name)

    def answered(self, reply: Reply[Any]) -> None:
        self.on_answer(reply)

    def waiting(self, seconds: float) -> AbstractContextManager[None]:
        return self.on_wait(seconds)

    def attached(self, files: tuple[Staged, ...], left_out: tuple[str, ...]) -> None:
        self.emit(Collected(self.name, (self.check_id,), files, left_out))


class RunningCheck:
    def __init__(
        self,
        identity: Identity,
        devices: Sequence[Device],
        fixtures: FixtureAnswers,
        emit: Emit,
        waiting: Waiting,
    ) -> None:
        self.identity = identity
        self.devices = list(devices)
        """Every device that this check is given, in the run's order."""
        self.device = self.devices[0]
        self._given = devices
        self._probes = {device.probe.session.target.name: device.probe for device in self.devices}
        self._asked_last = next(iter(self._probes))
        self._unanswered = False
        """The last question has no reply, as when a timeout has cut it short."""
        self._fixtures = fixtures
        self._emit = emit
        self._check = CheckInProgress(
            self.devices,
            identity.id,
            identity.subject,
            takes_device=identity.takes_device,
            waivable=not (identity.baseline or identity.is_action),
        )
        self._origins = Origins()
        self._body = Body()
        self._concluded = passed("")
        self._called = False
        self._worst: Status | None = None
        for name, probe in self._probes.items():
            probe.listener = DeviceListener(name, identity.id, self._asking, self._answered, emit, waiting)
        if not identity.shares_answers:
            self._forget_answers()

    def _asking(self, name: str) -> None:
        self._asked_last, self._unanswered = name, True

    def _answered(self, reply: Reply[Any]) -> None:
        self._unanswered = False
        # Only a bundled check's or a table's own body shares answers. Anything else may change a device.
        if not self.device.probe.shares_answers:
            self._forget_answers()
            self._origins.add(reply.command.id)

    def _forget_answers(self) -> None:
        for device in self.devices:
            device.monitored.forget_answers()

    @contextmanager
    def setting_up(self, fixture: str) -> Iterator[None]:
        before = {
            name: (set(probe.evidence.trail), len(probe.evidence.unobservable))
            for name, probe in self._probes.items()
        }
        try:
            yield
        finally:
            learned = self._fixtures[fixture] = {}
            for name, (known, doubts) in before.items():
                probe = self._probes[name]
                trail = {key: reply for key, reply in list(probe.evidence.trail.items()) if key not in known}
                learned[name] = Probe(
                    probe.session, evidence=CheckEvidence(trail, probe.evidence.unobservable[doubts:])
                )

    @contextmanager
    def calling(self, item: pytest.Item) -> Iterator[None]:
        probes, monitored = self._check.probes, self.device.monitored
        # So far there may also be what an earlier test's fixtures asked as they were torn down.
        strays = {key for probe in probes for key in list(probe.evidence.trail)}
        # A test rests on what its fixtures learned, also when they were set up for an earlier test.
        for fixture in self._fixtures.keys() & set(getattr(item, "fixturenames", ())):
            for name in self._fixtures[fixture].keys() & self._probes.keys():
                probe, learned = self._probes[name], self._fixtures[fixture][name]
                probe.evidence.trail.update(learned.evidence.trail)
                probe.evidence.unobservable += learned.evidence.unobservable
                self._origins.fixtures.setdefault(fixture, set()).update(learned.evidence.trail)
                strays -= learned.evidence.trail.keys()
        if self.identity.bundled:
            self.device.probe.shared = monitored.opening if self.identity.baseline else monitored.current
        try:
            with self._body.observed(item):
                yield
        finally:
            self.device.probe.shared = None
            if self.identity.takes_all:
                self._check.unasked = [probe for probe in probes if probe.evidence.trail.keys() <= strays]

    def lacks_devices(self, why: str) -> None:
        """The test asked for a device that the run does not have."""
        self.record(skipped(why, cause=Cause.NO_DEVICE))

    def conclude(self, finding: Finding) -> None:
        """Ends a check that words its own line. A pass is held back until teardown has passed too."""
        __tracebackhide__ = True
        self._concluded = finding = self._check.weigh(finding)
        if finding.status is not Status.PASS:
            self.record(finding)
            if finding.status is Status.FAIL:
                pytest.fail(visible(finding.message), pytrace=False)
            if finding.status is Status.KNOWN:
                pytest.xfail(visible(finding.message))
            pytest.skip(visible(finding.message))

    def judge(self, report: pytest.TestReport, excinfo: pytest.ExceptionInfo[BaseException] | None) -> None:
        """Called for every phase, subtest and rerun. The collector keeps the worst that it is told."""
        if report.when == "call":
            self._called = True
            # The body's own error comes first: unittest's expectedFailure reports another.
            excinfo = self._body.take_error() or excinfo
            if self._concluded.status is not Status.PASS:
                return
        command = None
        if excinfo and isinstance(self._given, DeviceTuple) and (why := self._given.explain(excinfo)):
            report.outcome = "passed"  # pytest's traceback gives way to the check's own words.
            outcomes.correct(report, self._check.weigh(skipped(why)))
            self.lacks_devices(why)
            return
        if finding := outcomes.of_report(report, excinfo):
            if excinfo and not (finding.command or self._unanswered):
                command = self._origins.failing_command(excinfo, self._check.probes)
                finding = replace(finding, command=command.command if command else "")
        elif not (finding := self._unnoticed()):
            if report.when == "teardown" and self._called and self._body.returned and not self._worst:
                self.record(self._concluded)
            return
        outcomes.correct(report, self._check.weigh(finding))
        self.record(finding, command)

    def _unnoticed(self) -> Finding | None:
        """What is wrong with a phase that pytest passed, unless the check's line says as much already."""
        if self._body.value is not None:
            message = f"returned {self._body.value!r}, which pytest would ignore: use assert"
            finding = Finding(Status.FAIL, Cause.TEST_ERROR, message)
        elif any(probe.failures for probe in self._check.probes) or (self._called and self._body.returned):
            finding = self._check.weigh(self._concluded)
        else:
            return None
        return None if finding.status in (Status.PASS, self._worst) or self._worst is Status.FAIL else finding

    def record(self, finding: Finding, shown_by: Command | None = None) -> None:
        """A failure is of the device of the command that shows it, or else of the one asked last."""
        probe = self._probes[shown_by.device if shown_by else self._asked_last]
        for line in self._check.lines(finding, probe):
            if line.status is not Status.PASS and self._worst is not Status.FAIL:
                self._worst = line.status
            self._emit(line)
