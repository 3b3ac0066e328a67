"""Keeps every phase of a test under pytest-timeout, and notices a timeout that the test swallowed."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from pytest_timeout import Settings, is_debugging, timeout_timer

from adbgate._util.clock import now
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding
from adbgate.model.record import Status
from adbgate.session.check_run import CheckRun
from adbgate.session.events import Emit, Timer

DEFAULT_SECONDS = 300
QUERY_TIMEOUTS = 4
"""A test gets this many query timeouts, if that is more."""


@dataclass
class _Limit:
    """The limit for which pytest-timeout's timer is running."""

    seconds: float
    """What a result calls it."""
    ends_at: float
    is_default: bool = False
    """No setting of pytest-timeout chose it, so a wait that the suite asks for may extend it."""
    thread: threading.Timer | None = None


class Deadline:
    """The time limit of one pytest item.

    pytest-timeout starts and stops its timer through two hooks, which the runner passes on to `started` and
    `stopped`. This class calls the same hooks for a phase that has no timer running.
    """

    def __init__(self, item: pytest.Item, run: CheckRun, emit: Emit) -> None:
        self.has_expired = False
        self._item = item
        self._run = run
        self._emit = emit
        self._session = next(iter(run.evidence)).session
        self._limit: _Limit | None = None
        self._chosen: float | None = None
        """The seconds that pytest-timeout's settings give the whole test, with its fixtures."""

    @contextmanager
    def phase(self) -> Iterator[None]:
        """Keep a phase under a limit. pytest-timeout has none by default, and none once a test has failed."""
        is_ours = self._limit is None
        if is_ours:
            default = max(DEFAULT_SECONDS, QUERY_TIMEOUTS * self._session.options.query_timeout)
            seconds = self._chosen or default
            self._start(seconds, seconds, is_default=self._chosen is None)
        try:
            yield
        finally:
            if is_ours or self._is_overdue():
                self._item.config.hook.pytest_timeout_cancel_timer(item=self._item)

    @contextmanager
    def extended(self, seconds: float) -> Iterator[None]:
        """Extend the default limit for a wait that the suite asks for, which then uses up little of it."""
        limit, began = self._limit, now()
        if limit is None or not limit.is_default or threading.current_thread() is not threading.main_thread():
            yield
            return
        left = max(limit.ends_at - began, 0.001)
        self._start(left + seconds, left + seconds, is_default=True)
        try:
            yield
        finally:
            if self._is_overdue():
                self._report_timeout()
            else:
                # Some is used up, or a loop of such waits would never end.
                used = min(now() - began, limit.seconds / 10)
                self._start(limit.seconds, max(left - used, 0.001), is_default=True)

    def started(self, settings: Settings, abandon: Callable[[], None]) -> bool:
        """Note that a timer starts, and return whether this class runs it in pytest-timeout's place.

        It does for the thread method, which would end the process with the test's values still set.
        """
        self._limit = limit = _Limit(settings.timeout, now() + settings.timeout)
        if not settings.func_only:
            self._chosen = settings.timeout
        self._tell_supervisor(settings.timeout)
        if settings.method == "signal" and threading.current_thread() is threading.main_thread():
            return False
        limit.thread = threading.Timer(settings.timeout, self._end_process, (settings, abandon))
        limit.thread.start()
        return True

    def stopped(self) -> None:
        """Note that the timer stops, and report a timeout if its time was up."""
        if self._limit is None:
            return
        if self._limit.thread:
            self._limit.thread.cancel()
            self._limit.thread.join()
        if self._is_overdue():
            self._report_timeout()
        self._limit = None
        self._tell_supervisor(0)

    def _start(self, seconds: float, left: float, *, is_default: bool) -> None:
        """Start the timer anew, with `left` seconds of a limit of `seconds`."""
        hook = self._item.config.hook
        if self._limit:
            hook.pytest_timeout_cancel_timer(item=self._item)
        settings = Settings(left, "signal", func_only=True, disable_debugger_detection=False)
        hook.pytest_timeout_set_timer(item=self._item, settings=settings)
        if self._limit:
            self._limit.seconds, self._limit.is_default = seconds, is_default

    def _is_overdue(self) -> bool:
        return self._limit is not None and now() >= self._limit.ends_at

    def _report_timeout(self) -> None:
        if self._limit:
            self.has_expired = True
            message = f"timed out after {self._limit.seconds:g} s"
            self._run.report(Finding(Status.FAIL, Cause.TIMED_OUT, message))

    def _end_process(self, settings: Settings, abandon: Callable[[], None]) -> None:
        """Report the timeout, put values back, and let pytest-timeout exit. The timer's thread runs this."""
        if settings.disable_debugger_detection or not is_debugging():
            try:
                self._report_timeout()
                abandon()
            finally:
                timeout_timer(self._item, settings)

    def _tell_supervisor(self, seconds: float) -> None:
        """Tell `adbgate verify` how long the item may take, so that it can end a child that is stuck."""
        self._emit(Timer(self._session.target.name, self._run.check.id, seconds))
