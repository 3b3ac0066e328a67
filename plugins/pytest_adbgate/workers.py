"""pytest-xdist: workers run the checks and send their events; the controller collects them.

A result that never arrives is a check that did not run, so no way of losing one can end in PASS.
"""

import os
import pickle
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pytest

from adbgate._util.clock import now
from adbgate._util.interrupts import GRACE, GRACE_TO_PUT_BACK
from adbgate._util.text import as_text
from adbgate.model.record import Change
from adbgate.session.channel import Channel, read_event
from adbgate.session.events import Plan, Setup, Stopped, Timer
from pytest_adbgate import fleet
from pytest_adbgate.verification import Verification

KEY = "adbgate"


def join(verification: Verification) -> None:
    """Register this process as pytest-xdist's worker or controller, if it is either."""
    config = verification.config
    if KEY in getattr(config, "workerinput", ()):
        channel, options, given = config.workerinput[KEY]  # type: ignore[attr-defined]
        vars(config.option).update(given)  # `adbgate verify` keeps them off the command line.
        verification.options = pickle.loads(options)
        config.pluginmanager.register(Worker(verification, channel), "adbgate-worker")
    elif not fleet.is_worker(config) and hasattr(config.hook, "pytest_configure_node"):
        config.pluginmanager.register(Controller(verification), "adbgate-controller")


class Worker:
    """Sends each event as it happens, so that a worker which is killed has lost none."""

    def __init__(self, verification: Verification, channel: Any) -> None:
        self._verification = verification
        self._channel = channel
        self._is_done = False
        verification.channel, verification.end_as_worker = Channel(self._send), self.pytest_sessionfinish
        channel.setcallback(self._obey, endmarker=None)

    def _send(self, message: bytes) -> None:
        with suppress(OSError):  # execnet's way to say that the controller has gone.
            self._channel.send(message)

    def _obey(self, order: str | None) -> None:
        """Stop when the controller says so, or exit at once if it has gone, and with it the lease."""
        if self._is_done or not self._verification.begun:
            return
        if order is None:
            os._exit(1)
        self._verification.interrupts.stop_main_thread()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Turn a test's properties into text."""
        if self._verification.begun:
            # A value that xdist cannot send, such as a Path, would end the worker.
            report.user_properties = [(as_text(key), as_text(value)) for key, value in report.user_properties]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """Close this worker's devices, and then its channel."""
        if self._verification.begun and not self._is_done:
            self._verification.close_devices()
        self._is_done = True
        with suppress(OSError):
            self._channel.close()


class Controller:
    """Passes the workers' events on, and holds the workers to one suite."""

    def __init__(self, verification: Verification) -> None:
        self._verification = verification
        self._plan: Plan | None = None
        self._plans: deque[Plan] = deque()
        self._has_heard = self._has_ended = False
        self._workers: list[tuple[Any, threading.Event]] = []
        """Each one's channel, and whether that has closed."""
        self._to_put_back: set[str] = set()
        verification.end_workers = self._end_workers

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Give a worker a channel, and the options with their targets.

        A worker on another machine has another environment, and must not start a fake of its own.
        """
        channel, closed = node.gateway.newchannel(), threading.Event()
        channel.setcallback(partial(self._receive, closed), endmarker=None)
        self._workers.append((channel, closed))
        given = {
            name: value for name, value in vars(node.config.option).items() if name.startswith("adbgate_")
        }
        node.workerinput[KEY] = channel, pickle.dumps(self._verification.options), given

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        """Schedule a verification's items by device."""
        # A worker that has made the session a verification has sent its Setup before these ids.
        if self._verification.begun or self._has_heard:
            self._verification.begin_checks()
            assert self._verification.run
            fleet.schedule_by_device(self._verification.config, len(self._verification.run.lab.names), ids)

    def pytest_runtest_logreport(self) -> None:
        """Compare the plans that have come in."""
        self._compare_plans()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        """Stop the run if a worker has died."""
        self._compare_plans()
        if error and self._verification.begun:
            self._verification.stop(f"the worker {node.gateway.id} died")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """End the workers, before pytest-xdist's own hook cuts them off."""
        with self._verification.interrupts.held_off():
            self._end_workers()

    def _end_workers(self) -> None:
        """Stop those that still run, and wait for their values to go back."""
        if self._has_ended or not self._has_heard:
            return
        self._has_ended, began = True, now()
        for channel, _ in self._workers:
            with suppress(OSError):
                channel.send("stop")
        for _, closed in self._workers:
            while not closed.is_set() and now() - began < self._patience:
                closed.wait(0.05)

    @property
    def _patience(self) -> float:
        """The seconds to wait for workers. With nothing to put back, `adbgate verify` would soon kill us."""
        return GRACE_TO_PUT_BACK if self._to_put_back else GRACE / 2

    def _receive(self, closed: threading.Event, data: bytes | None) -> None:
        """Pass on a worker's event. It runs in execnet's thread, which an interrupt does not stop."""
        if data is None:
            closed.set()
            return
        self._has_heard, event = True, read_event(data)
        match event:
            case Setup() | Timer():
                return  # The controller has its own Setup, and a Timer is on the worker's clock.
            case Plan():
                self._plans.append(event)
            case Stopped():
                self._verification.stop(event.reason)
            case Change(outcome="to put back"):
                self._to_put_back.add(event.id)
            case Change():
                self._to_put_back.discard(event.id)
        self._verification.emit(event)

    def _compare_plans(self) -> None:
        """Stop the run if a worker's suite differs from another's, or from this process's."""
        verification = self._verification
        if self._has_heard:
            verification.begin_checks()
        while self._plans:
            plan = self._plans.popleft()
            self._plan, run = self._plan or plan, verification.run
            if plan != self._plan or (run and plan.suite.files != run.suite.hashes):
                verification.stop("a worker has another version of the suite")
