"""Runs pytest's items as checks on the lab's devices."""

from collections.abc import Callable, Generator
from concurrent.futures import Future
from functools import partial
from itertools import takewhile

import pytest

from adbgate.device import Device
from adbgate.lab.lab import Lab
from adbgate.model.cause import Cause
from adbgate.model.finding import skipped
from adbgate.model.record import Check, RunOptions, Status
from adbgate.monitors.monitored_device import Question
from adbgate.run.suite import SuiteFiles
from adbgate.session.events import Emit, Stopped, run_fault
from adbgate.session.probe import Probe
from adbgate.suites.ahead import questions_for
from pytest_adbgate import fleet, guards
from pytest_adbgate.deadlines import Deadlines
from pytest_adbgate.identity import Labels
from pytest_adbgate.running_check import RunningCheck
from pytest_adbgate.specs import SpecItem
from pytest_adbgate.workers import is_worker

UNREACHABLE = "not run: the device is unreachable"


class Checks:
    running: RunningCheck
    _labels: Labels

    def __init__(
        self, config: pytest.Config, lab: Lab, options: RunOptions, emit: Emit, stop: Callable[[str], bool]
    ) -> None:
        self.lab = lab
        self._config = config
        self._options = options
        self._emit = emit
        self._stop = stop
        self._ahead: list[Question] = []
        self._devices: dict[str, Device] = {}
        self._started: set[pytest.Item] = set()
        self._lines: dict[SpecItem, Future[Check]] = {}
        self._items: dict[str, list[pytest.Item]] = {}
        self._latest: pytest.Item | None = None

    def start(self, files: SuiteFiles, labels: Labels) -> None:
        self.lab.waivers.add(files.waivers(self._options.waivers))
        self._labels = labels
        self._ahead = questions_for(files.checks)
        guards.quieten(self._config)
        guards.note_thread_errors(self._emit)
        deadlines = Deadlines(self._options.query_timeout, lambda: self.running, self._emit)
        self._config.pluginmanager.register(deadlines, "adbgate-deadlines")
        self._config.pluginmanager.register(self, "adbgate-checks")

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        fleet.multiply(metafunc, self.lab.names)

    def _number_of(self, item: pytest.Item) -> int:
        return self._labels.identify(item).device_number

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Reaches the device here, outside the test's timeout: --wait may take much longer."""
        if self._latest is None:
            self._set_out(item.session.items)
        self._latest = item
        name = self.lab.names[self._number_of(item)]
        self._start_from(item, name)
        monitored = self.lab.ready(name)
        if name not in self._devices:
            self._devices[name] = Device(monitored, Probe(monitored.session))
        self.running = RunningCheck(self._labels.identify(item), self._devices[name], monitored, self._emit)
        return (yield)

    def _set_out(self, items: list[pytest.Item]) -> None:
        for item in items:
            self._items.setdefault(self.lab.names[self._number_of(item)], []).append(item)
        # A worker learns which devices are its own only as their items come.
        for name, queue in () if is_worker(self._config) else self._items.items():
            self._start_from(queue[0], name)

    def _start_from(self, item: pytest.Item, name: str) -> None:
        """Starts the spec checks from here up to the next Python test, which must not run beside them."""
        self.lab.open([name], self._ahead)
        identify = self._labels.identify

        def may_overlap(other: pytest.Item) -> bool:
            return isinstance(other, SpecItem) or identify(other).baseline

        if not may_overlap(item) or item in self._started or self._config.getoption("setuponly", False):
            return
        items = self._items[name]
        stretch = list(takewhile(may_overlap, items[items.index(item) :]))
        self._started.update(stretch)
        if specs := {one: (identify(one).id, one.check) for one in stretch if isinstance(one, SpecItem)}:
            from adbgate.spec.lane import Lane

            lane = Lane(dict(specs.values()), partial(self.lab.reached, name))
            self._lines |= {one: lane.lines[check_id] for one, (check_id, _) in specs.items()}

    def report_spec_check(self, item: SpecItem) -> None:
        __tracebackhide__ = True
        self.running.adopt(self._lines[item].result())

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if not self.running.monitored.reachable:
            self.running.record(skipped(UNREACHABLE, cause=Cause.NOT_RUN))
            pytest.skip(UNREACHABLE)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        self.running.before_call(item)
        try:
            return (yield)
        finally:
            self.running.after_call(item)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        excinfo = call.excinfo
        report = yield
        self.running.judge(report, call.excinfo or excinfo)
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """After -x the device still gets its closing look, so this is noted and is no `stop`."""
        if session.shouldfail and self._latest not in session.items[-1:]:
            self._emit(Stopped(f"pytest stopped ({session.shouldfail})"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        guards.defuse_exit(excinfo.value)
        self._stop(guards.describe_stop(excinfo.value))

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException], excrepr: object) -> None:
        why = f"broke down: {guards.summarize(excinfo.value)}"
        # pytest-xdist breaks down when a worker has been stopped on purpose.
        if self._stop("pytest broke down"):
            self._emit(run_fault("pytest", why, Status.FAIL, tuple(str(excrepr).splitlines()[-20:])))
