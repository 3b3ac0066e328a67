"""Keeps every phase of every test under pytest-timeout, and notices a timeout that was swallowed."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager

import pytest
from pytest_timeout import Settings, is_debugging, timeout_timer

from adbgate._util.clock import now
from adbgate.session.events import Emit, Timer
from pytest_adbgate.outcomes import timed_out
from pytest_adbgate.running_check import RUNNING

DEFAULT_SECONDS = 300
QUERY_TIMEOUTS = 4
"""A test gets this many query timeouts, if that is more."""


class Deadlines:
    _item: pytest.Item

    def __init__(self, query_timeout: float, emit: Emit, abandon: Callable[[], None]) -> None:
        self._abandon = abandon
        self._timer: threading.Timer | None = None
        self._default = self._seconds = max(DEFAULT_SECONDS, QUERY_TIMEOUTS * query_timeout)
        self._emit = emit
        self._armed_at: float | None = None
        self._is_default = False

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """A wait that the suite asks for is not cut by the default limit, and uses up little of it."""
        if not (
            self._is_default and self._armed_at and threading.current_thread() is threading.main_thread()
        ):
            yield
            return
        began, limit, armed_at = now(), self._seconds, self._armed_at
        left = limit - (began - armed_at)
        self._arm(left + seconds)
        try:
            yield
        finally:
            if not self._notice_timeout():
                # Some is used up, or a loop of such waits would never end.
                self._arm(max(left - min(now() - began, limit / 10), 0.001))
                self._armed_at, self._seconds = now() - (limit - self._seconds), limit

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Settings) -> bool | None:
        """Take over the thread method, which would end the process with the test's values still set."""
        self._item, self._armed_at, self._seconds = item, now(), settings.timeout
        self._tell(settings.timeout)
        if settings.method == "signal" and threading.current_thread() is threading.main_thread():
            return None
        self._timer = threading.Timer(settings.timeout, self._expire, (item, settings))
        self._timer.start()
        return True

    def _expire(self, item: pytest.Item, settings: Settings) -> None:
        if settings.disable_debugger_detection or not is_debugging():
            try:
                item.stash[RUNNING].record(timed_out(settings.timeout))
                self._abandon()
            finally:
                timeout_timer(item, settings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        if timer := self._timer:
            self._timer = None
            timer.cancel()
            timer.join()
        if self._armed_at is not None:
            self._notice_timeout()
            self._armed_at = None
            self._tell(0)

    def pytest_runtest_logstart(self) -> None:
        if self._armed_at is None:
            self._seconds = self._default

    def pytest_runtest_logfinish(self) -> None:
        self._notice_timeout()

    def _arm(self, seconds: float) -> None:
        hook = self._item.config.hook
        if self._armed_at is not None:
            hook.pytest_timeout_cancel_timer(item=self._item)
        hook.pytest_timeout_set_timer(item=self._item, settings=Settings(seconds, "signal", True, False))

    def _bounded(self, item: pytest.Item) -> Generator[None]:
        """pytest-timeout arms nothing by default, and leaves teardown unbounded once a test fails."""
        if ours := self._armed_at is None:
            self._item, self._is_default = item, self._seconds == self._default
            self._arm(self._seconds)
        try:
            yield
        finally:
            self._is_default = False
            if ours or self._notice_timeout():
                item.config.hook.pytest_timeout_cancel_timer(item=item)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        yield from self._bounded(item)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        yield from self._bounded(item)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        yield from self._bounded(item)

    def _notice_timeout(self) -> bool:
        late = self._armed_at is not None and now() - self._armed_at >= self._seconds
        if late:
            self._item.stash[RUNNING].record(timed_out(self._seconds))
        return late

    def _tell(self, seconds: float) -> None:
        running = self._item.stash[RUNNING]
        self._emit(Timer(running.device.probe.session.target.name, running.identity.id, seconds))
