"""Lets a part of a recorded run be replayed: notes which check asked what, and later keeps to that.

A check's answers may rest on an earlier one's reboot, expected crash or reading of the log, and so may the
closing look's. So a left-out check that did such a thing is replayed too, and is not judged.
"""

from collections.abc import Generator, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

from adbgate._util.text import counted, some_of, visible
from adbgate.device import Device
from adbgate.session.recording.contents import Exchange, Recording
from adbgate.session.recording.transports import RecordingTransport, ReplayTransport
from pytest_adbgate import private_api
from pytest_adbgate.item_info import Labels
from pytest_adbgate.running_check import RUNNING, UNJUDGED
from pytest_adbgate.specs import SpecItem


class CheckNotes:
    """Puts into the recording where each check ends, and whether the run could do without it."""

    def __init__(self) -> None:
        self._devices: list[Device] = []
        self._has_shared_answers = False
        """Whether the running check has set up a fixture that asks, and that outlasts it."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        running = item.stash[RUNNING]
        self._devices, self._has_shared_answers = running.devices, False
        with ExitStack() as checks:
            for device in running.devices:
                checks.enter_context(self._noting(running.info.id, device))
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            # The runner gives each fixture's setup evidence of its own.
            if fixturedef.scope != "function" and any(one.probe.evidence.replies for one in self._devices):
                self._has_shared_answers = True

    @contextmanager
    def _noting(self, check_id: str, device: Device) -> Iterator[None]:
        transport, before = device.probe.session.transport, _traces(device)
        assert isinstance(transport, RecordingTransport)
        transport.begin_check(check_id)
        try:
            yield
        finally:
            transport.end_check(has_left_a_trace=self._has_shared_answers or _traces(device) != before)


def _traces(device: Device) -> tuple[int, int]:
    """Return the numbers of the run's changes and excused crashes."""
    return device.monitored.changes.count, len(device.probe.session.excused_crashes.crashes)


class PartialReplay:
    """Takes a replay through all the checks of the recorded run, of which only the selected are judged."""

    def __init__(self, recording: Recording, labels: Labels, devices: Sequence[str]) -> None:
        self._ends = recording.ends_of_checks()
        """Empty for a recording from before format 3, which is taken to be of the whole suite."""
        self._labels = labels
        self._devices = devices
        self._passed_over: set[pytest.Item] = set()
        self._tests_that_run: list[pytest.Item] = []
        self._errors: dict[str, str] = {}
        """By a left-out test's id, the type of its first error. The text could hold a secret."""

    def arrange(
        self, whole: list[pytest.Item], selected: Set[pytest.Item], left_out: Set[pytest.Item]
    ) -> list[pytest.Item]:
        """Return the selected items and those that the recorded run had besides. Any new one is last."""
        others = [item for item in whole if item in left_out and (self._ends_of(item) or not self._ends)]
        for item in others:
            item.stash[UNJUDGED] = True
            info, ends = self._labels.identify(item), self._ends_of(item)
            if info.bundled or isinstance(item, SpecItem):
                continue  # They share their answers with their neighbours.
            stands_alone = all(end.stands_alone for end in ends) if ends else not info.takes_device
            if stands_alone:
                self._passed_over.add(item)
            else:
                self._tests_that_run.append(item)
        items = [item for item in whole if item in selected or UNJUDGED in item.stash]
        items += selected - set(items)
        return sorted(items, key=lambda item: not self._ends_of(item))

    def _ends_of(self, item: pytest.Item) -> list[Exchange]:
        """Return where the item ended in the recording, on each of its devices."""
        info = self._labels.identify(item)
        devices = self._devices if info.takes_all else [self._devices[info.device_number]]
        return [self._ends[name, info.id] for name in devices if (name, info.id) in self._ends]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        names = list(dict.fromkeys(self._labels.identify(item).id for item in self._tests_that_run))
        if names:
            line = f"also replayed {counted(len(names), 'left-out test')}, unjudged: {some_of(names)}"
            terminalreporter.write_line(f"adbgate: {visible(line)}")
        # One that needs the lab's host may end before a reboot, after which no answer is found.
        for name, error in self._errors.items():
            terminalreporter.write_line(visible(f"adbgate: the left-out {name} ended early, with {error}"))

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_protocol")
    def pytest_runtest_protocol_with_own_answers(self, item: pytest.Item) -> Generator[None, object, object]:
        running = item.stash[RUNNING]
        with ExitStack() as stack:
            for device in running.devices:
                stack.enter_context(_replaying(running.info.id, device, is_judged=UNJUDGED not in item.stash))
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        """Run a left-out item so that no reporter hears of it."""
        if UNJUDGED not in item.stash:
            return None
        private_api.run_unreported(item, nextitem)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if item in self._passed_over:
            pytest.skip()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Keep a left-out item's failure from --pdb and -x."""
        report = yield
        if UNJUDGED in item.stash and report.failed:
            report.outcome, report.wasxfail = "skipped", "left out"
            if call.excinfo and item in self._tests_that_run:
                self._errors.setdefault(self._labels.identify(item).id, call.excinfo.typename)
        return report


@contextmanager
def _replaying(check_id: str, device: Device, *, is_judged: bool) -> Iterator[None]:
    """Give the block only the answers that this check got."""
    session = device.probe.session
    assert isinstance(session.transport, ReplayTransport)
    session.transport.begin_check(check_id)
    session.is_judged = is_judged
    try:
        yield
    finally:
        session.transport.end_check()
        session.is_judged = True
