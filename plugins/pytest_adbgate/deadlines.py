"""Gives a test a default limit where pytest-timeout has none, and notices a timeout that it swallowed."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

import pytest
from pytest_timeout import Settings, get_env_settings, is_debugging, timeout_timer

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
    spares_a_debugger: bool = True
    is_lifted: bool = False
    """A debugger has held the test, so its time proves nothing."""
    thread: threading.Timer | None = None


def settings_of(item: pytest.Item) -> Settings:
    """Return pytest-timeout's settings for an item: its mark's, and else the run's."""
    settings: Settings = get_env_settings(item.config)
    mark = item.get_closest_marker("timeout")
    given = dict(zip(Settings._fields, mark.args, strict=False), **mark.kwargs) if mark else {}
    return settings._replace(
        **{name: given[name] for name in Settings._fields if given.get(name) is not None}
    )


def is_untimed(settings: Settings) -> bool:
    """Return whether a timeout of 0 has turned the limit off."""
    return settings.timeout is not None and float(settings.timeout) <= 0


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
        self._settings = settings_of(item)
        self._limit: _Limit | None = None
        self._last: _Limit | None = None
        """The one that was stopped last."""

    @contextmanager
    def phase(self, *, is_call: bool = False) -> Iterator[None]:
        """Keep a phase under a limit. pytest-timeout has none by default, and none once a test has failed.

        A timeout of 0 leaves every phase without one, and `func_only` all but the call.
        """
        is_ours = self._limit is None
        if is_ours:
            self._last, settings = None, self._settings
            if (is_call or not settings.func_only) and not is_untimed(settings):
                default = max(DEFAULT_SECONDS, QUERY_TIMEOUTS * self._session.options.query_timeout)
                seconds = float(settings.timeout or default)
                self._start(seconds, seconds, is_default=settings.timeout is None)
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

    def resume(self) -> None:
        """Start the timer again after a failed subtest, at which pytest-timeout has stopped it."""
        last = self._last
        if last and not self._limit:
            left = last.ends_at - now()
            self._start(last.seconds, left if left > 0 else last.seconds, is_default=last.is_default)

    def debugger_entered(self) -> None:
        """Lift the running limit, unless pytest-timeout is told to ignore debuggers."""
        if self._limit and self._limit.spares_a_debugger:
            self._limit.is_lifted = True
            self._tell_supervisor(0)

    def started(self, settings: Settings, abandon: Callable[[], None]) -> bool:
        """Note that a timer starts, and return whether this class runs it in pytest-timeout's place.

        It does for the thread method, which would end the process with the test's values still set.
        """
        self._limit = limit = _Limit(settings.timeout, now() + settings.timeout)
        limit.spares_a_debugger = not settings.disable_debugger_detection
        self._tell_supervisor(settings.timeout)
        self._look_for_a_debugger()
        if settings.method == "signal" and threading.current_thread() is threading.main_thread():
            return False
        limit.thread = threading.Timer(settings.timeout, self._end_process, (settings, abandon))
        limit.thread.start()
        return True

    def watch_the_alarm(self) -> None:
        """Have pytest-timeout's alarm note a debugger. ipdb, for one, is gone by the end of the test."""
        ring = signal.getsignal(signal.SIGALRM)
        if self._limit is None or self._limit.thread or not callable(ring):
            return

        def look_and_ring(number: int, frame: FrameType | None) -> None:
            __tracebackhide__ = True
            self._look_for_a_debugger()
            ring(number, frame)

        signal.signal(signal.SIGALRM, look_and_ring)

    def stopped(self) -> None:
        """Note that the timer stops, and report a timeout if its time was up."""
        if self._limit is None:
            return
        if self._limit.thread:
            self._limit.thread.cancel()
            self._limit.thread.join()
        if self._is_overdue():
            self._report_timeout()
        self._last, self._limit = self._limit, None
        self._tell_supervisor(0)

    def _start(self, seconds: float, left: float, *, is_default: bool) -> None:
        """Start the timer anew, with `left` seconds of a limit of `seconds`."""
        hook = self._item.config.hook
        if self._limit:
            hook.pytest_timeout_cancel_timer(item=self._item)
        settings = self._settings._replace(timeout=left, method="signal")
        hook.pytest_timeout_set_timer(item=self._item, settings=settings)
        if self._limit:
            self._limit.seconds, self._limit.is_default = seconds, is_default

    def _look_for_a_debugger(self) -> None:
        if is_debugging():
            self.debugger_entered()

    def _is_overdue(self) -> bool:
        return self._limit is not None and not self._limit.is_lifted and now() >= self._limit.ends_at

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
