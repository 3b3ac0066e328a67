"""pytest-xdist: workers run the checks and send their events; the controller collects them.

A result that never arrives is a check that did not run, so no way of losing one can end in PASS.
"""

import pickle
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Sequence
from typing import Any

import pytest

from adbgate._util.text import as_text
from adbgate.session.events import Event, Plan, Setup, Stopped, Timer
from pytest_adbgate import fleet
from pytest_adbgate.verification import Verification

KEY = "adbgate"
_FIRST_CHECK = "adbgate/suites/test_sidebar.py::"
"""In a node id, this shows that the worker has made the run a verification."""


def join(verification: Verification) -> None:
    """Takes this process's part, if pytest-xdist gives it one."""
    config = verification.config
    if fleet.is_worker(config):
        config.pluginmanager.register(Worker(verification), "adbgate-worker")
        if packed := config.workerinput.get(KEY):  # type: ignore[attr-defined]
            verification.orders = _unpack(packed)
    elif hasattr(config.hook, "pytest_configure_node"):
        config.pluginmanager.register(Controller(verification), "adbgate-controller")


def _pack(value: object) -> str:
    """A pickle is no new trust: xdist's controller and workers already run each other's code."""
    return b64encode(pickle.dumps(value)).decode()


def _unpack(text: str) -> Any:
    return pickle.loads(b64decode(text))


class Worker:
    """Holds a worker's events until the next report leaves."""

    def __init__(self, verification: Verification) -> None:
        self._verification = verification
        self._events: deque[Event] = deque()
        verification.emit = self._hold

    def _hold(self, event: Event) -> None:
        # The controller has its own Setup, and a Timer is on this machine's clock.
        if not isinstance(event, Setup | Timer):
            self._events.append(event)

    def _take(self) -> str:
        return _pack([self._events.popleft() for _ in range(len(self._events))])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._verification.begun:
            setattr(report, KEY, self._take())
            # A value that xdist cannot send, such as a Path, would end the worker.
            report.user_properties = [(as_text(key), as_text(value)) for key, value in report.user_properties]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._verification.begun:
            self._verification.close_devices()
            session.config.workeroutput[KEY] = self._take()  # type: ignore[attr-defined]


class Controller:
    def __init__(self, verification: Verification) -> None:
        self._verification = verification
        self._plan: Plan | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """A worker on another machine has another environment, and must not start a fake of its own."""
        if orders := self._verification.orders:
            node.workerinput[KEY] = _pack(orders)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if self._verification.begun or any(_FIRST_CHECK in nodeid for nodeid in ids):
            from pytest_adbgate.scheduler import schedule_by_device  # It needs pytest-xdist.

            self._verification.begin_checks()
            schedule_by_device(self._verification.config, len(self._verification.device_names), ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._receive(vars(report).pop(KEY, None))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._receive(getattr(node, "workeroutput", {}).pop(KEY, None))
        if error and self._verification.begun:
            self._verification.stop(f"the worker {node.gateway.id} died")

    def _receive(self, packed: str | None) -> None:
        if packed is None:
            return
        verification = self._verification
        verification.begin_checks()
        for event in _unpack(packed):
            if isinstance(event, Plan):
                self._plan = self._plan or event
                files = verification.files
                if event != self._plan or (files and event.suite.files != files.hashes):
                    verification.stop("a worker has another version of the suite")
            if isinstance(event, Stopped):
                verification.stop(event.reason)
            verification.emit(event)
