"""One check on one device, from setup to teardown."""

import functools
import inspect
import unittest
from collections.abc import Callable
from typing import Any

import pytest

from adbgate._util.clock import now
from adbgate._util.text import visible
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, as_check, passed
from adbgate.model.record import Check, Status
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.run.diagnosis import diagnosed
from adbgate.session.events import Emit
from adbgate.session.probe import Probe, SharedAnswers
from pytest_adbgate import outcomes
from pytest_adbgate.identity import Identity


class RunningCheck:
    def __init__(self, identity: Identity, device: Device, monitored: MonitoredDevice, emit: Emit) -> None:
        self.identity = identity
        self.device = device
        self.monitored = monitored
        self._emit = emit
        self._started = now()
        self._probe = device.probe = Probe(monitored.session)
        self._concluded: Check | None = None
        self._called = False
        self._returned = True
        self._raised: pytest.ExceptionInfo[BaseException] | None = None

    def before_call(self, item: pytest.Item) -> None:
        """Only a bundled check's own body shares answers. Fixtures and users' tests ask afresh."""
        if self._probe.trail or not (self.identity.bundled or item.path.suffix == ".toml"):
            self.monitored.forget_answers()
        if self.identity.bundled:
            self._share(self.monitored.opening if self.identity.baseline else self.monitored.current)
        if isinstance(item, pytest.Function):
            self._returned = False
            _set_body(item, self._observed(item.obj))

    def after_call(self, item: pytest.Item) -> None:
        self._share(None)
        if isinstance(item, pytest.Function) and hasattr(item.obj, "_adbgate_original"):
            _set_body(item, item.obj._adbgate_original)

    def conclude(self, finding: Finding) -> None:
        __tracebackhide__ = True
        self.adopt(self._line(finding))

    def adopt(self, line: Check) -> None:
        """A pass is held back until teardown has passed too."""
        __tracebackhide__ = True
        self._concluded = line
        if line.status is not Status.PASS:
            self._emit(line)
            if line.status is Status.FAIL:
                pytest.fail(visible(line.message), pytrace=False)
            pytest.skip(visible(line.message))

    def judge(self, report: pytest.TestReport, excinfo: pytest.ExceptionInfo[BaseException] | None) -> None:
        """Called for every phase, subtest and rerun. The ledger keeps the worst that it is told."""
        if report.when == "call":
            self._called = True
            # The body's own error comes first: unittest's expectedFailure reports another.
            excinfo, self._raised = self._raised or excinfo, None
            if self._concluded and self._concluded.status is not Status.PASS:
                return
        if finding := outcomes.of_report(report, excinfo):
            self.record(finding)
        elif report.when == "teardown" and self._probe.failures:
            self.record(passed(""))  # as_check turns it into the failed query.
        elif report.when == "teardown" and self._called and self._returned:
            self._emit(self._concluded or self._line(passed("")))

    def record(self, finding: Finding) -> None:
        self._emit(self._line(finding))

    def _line(self, finding: Finding) -> Check:
        check = as_check(finding, self._probe, self.identity.id, self.identity.subject)
        check.duration_ms = round((now() - self._started) * 1000)
        return diagnosed(check, self._probe, self.monitored)

    def _share(self, answers: SharedAnswers | None) -> None:
        self._probe.shared = answers

    def _observed(self, test: Callable[..., Any]) -> Callable[..., Any]:
        """Sees for itself that the body ran to its end, whatever hooks and filters make of it."""

        def returned(value: object) -> None:
            self._returned = True
            if value is not None:
                message = f"returned {value!r}, which pytest would ignore: use assert"
                self.record(Finding(Status.FAIL, Cause.TEST_ERROR, message))

        def run(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            try:
                value = test(*args, **kwargs)
            except BaseException:
                self._raised = pytest.ExceptionInfo.from_current()
                raise
            returned(value)
            return value

        async def run_async(*args: Any, **kwargs: Any) -> None:
            __tracebackhide__ = True
            try:
                returned(await test(*args, **kwargs))
            except BaseException:
                self._raised = pytest.ExceptionInfo.from_current()
                raise

        observed: Any = functools.wraps(test)(run_async if inspect.iscoroutinefunction(test) else run)
        observed._adbgate_original = test
        return observed  # type: ignore[no-any-return]


def _set_body(item: pytest.Function, body: Callable[..., Any]) -> None:
    item.obj = body
    # pytest leaves an async unittest method to unittest, which looks for it on the instance.
    if isinstance(item.instance, unittest.TestCase) and inspect.iscoroutinefunction(body):
        setattr(item.instance, item.name, body)
