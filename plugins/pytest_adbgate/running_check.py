"""One pytest item as a check, from setup to teardown."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

import pytest

from adbgate._util.text import visible
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, passed
from adbgate.model.record import Status
from adbgate.run.check import CheckInProgress
from adbgate.session.events import Collected, Emit
from adbgate.session.probe import Listener, Probe
from adbgate.session.session import Reply
from adbgate.session.staging import Staged
from pytest_adbgate import outcomes
from pytest_adbgate.body import Body
from pytest_adbgate.failing_query import Origins
from pytest_adbgate.identity import Identity

RUNNING = pytest.StashKey["RunningCheck"]()

FixtureAnswers = dict[str, Probe]
"""By a fixture's name, what its latest setup learned from one device."""


class RunningCheck(Listener):
    def __init__(
        self,
        identity: Identity,
        device: Device,
        fixtures: FixtureAnswers,
        emit: Emit,
        waiting: Callable[[float], AbstractContextManager[None]],
    ) -> None:
        self.identity = identity
        self.device = device
        self.devices = [device]
        """Every device that this check is given, in the run's order."""
        self._fixtures = fixtures
        self._emit = emit
        self._waiting = waiting
        self._check = CheckInProgress(
            device, identity.id, identity.subject, takes_device=identity.takes_device
        )
        self._origins = Origins()
        self._body = Body()
        self._concluded = passed("")
        self._called = False
        self._worst: Status | None = None
        device.probe.listener = self
        if not identity.shares_answers:
            device.monitored.forget_answers()

    def answered(self, reply: Reply[Any]) -> None:
        # Only a bundled check's or a table's own body shares answers. Anything else may change the device.
        if not self.device.probe.shares_answers:
            self.device.monitored.forget_answers()
            self._origins.add(reply.command.id)

    def waiting(self, seconds: float) -> AbstractContextManager[None]:
        return self._waiting(seconds)

    def attached(self, files: tuple[Staged, ...], left_out: tuple[str, ...]) -> None:
        self._emit(Collected(self.device.probe.session.target.name, (self.identity.id,), files, left_out))

    @contextmanager
    def setting_up(self, fixture: str) -> Iterator[None]:
        probe = self.device.probe
        known, doubts = set(probe.trail), len(probe.unobservable)
        try:
            yield
        finally:
            trail = {key: reply for key, reply in list(probe.trail.items()) if key not in known}
            self._fixtures[fixture] = Probe(
                probe.session, trail=trail, unobservable=probe.unobservable[doubts:]
            )

    @contextmanager
    def calling(self, item: pytest.Item) -> Iterator[None]:
        probe, monitored = self.device.probe, self.device.monitored
        # A test rests on what its fixtures learned, also when they were set up for an earlier test.
        for name in self._fixtures.keys() & set(getattr(item, "fixturenames", ())):
            probe.trail.update(self._fixtures[name].trail)
            probe.unobservable += self._fixtures[name].unobservable
            self._origins.fixtures[name] = set(self._fixtures[name].trail)
        if self.identity.bundled:
            probe.shared = monitored.opening if self.identity.baseline else monitored.current
        try:
            with self._body.observed(item):
                yield
        finally:
            probe.shared = None

    def conclude(self, finding: Finding) -> None:
        """Ends a check that words its own line. A pass is held back until teardown has passed too."""
        __tracebackhide__ = True
        self._concluded = finding = self._check.weigh(finding)
        if finding.status is not Status.PASS:
            self.record(finding)
            if finding.status is Status.FAIL:
                pytest.fail(visible(finding.message), pytrace=False)
            pytest.skip(visible(finding.message))

    def judge(self, report: pytest.TestReport, excinfo: pytest.ExceptionInfo[BaseException] | None) -> None:
        """Called for every phase, subtest and rerun. The collector keeps the worst that it is told."""
        if report.when == "call":
            self._called = True
            # The body's own error comes first: unittest's expectedFailure reports another.
            excinfo = self._body.take_error() or excinfo
            if self._concluded.status is not Status.PASS:
                return
        if finding := outcomes.of_report(report, excinfo):
            if excinfo and not finding.command:
                finding = replace(finding, command=self._origins.failing_command(excinfo, self.device.probe))
        elif not (finding := self._unnoticed()):
            if report.when == "teardown" and self._called and self._body.returned and not self._worst:
                self.record(self._concluded)
            return
        outcomes.correct(report, self._check.weigh(finding))
        self.record(finding)

    def _unnoticed(self) -> Finding | None:
        """What is wrong with a phase that pytest passed, unless the check's line says as much already."""
        if self._body.value is not None:
            message = f"returned {self._body.value!r}, which pytest would ignore: use assert"
            finding = Finding(Status.FAIL, Cause.TEST_ERROR, message)
        elif self.device.probe.failures or (self._called and self._body.returned):
            finding = self._check.weigh(self._concluded)
        else:
            return None
        return None if finding.status in (Status.PASS, self._worst) or self._worst is Status.FAIL else finding

    def record(self, finding: Finding) -> None:
        line = self._check.line(finding)
        if line.status is not Status.PASS and self._worst is not Status.FAIL:
            self._worst = line.status
        self._emit(line)
