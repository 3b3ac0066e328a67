"""Keeps every phase of every test under pytest-timeout, and notices a timeout that was swallowed."""

from collections.abc import Callable, Generator

import pytest
from pytest_timeout import Settings

from adbgate._util.clock import now
from adbgate.session.events import Emit, Timer
from pytest_adbgate.outcomes import timed_out
from pytest_adbgate.running_check import RunningCheck

DEFAULT_SECONDS = 300


class Deadlines:
    def __init__(self, query_timeout: float, running: Callable[[], RunningCheck], emit: Emit) -> None:
        self._default = self._seconds = max(DEFAULT_SECONDS, 4 * query_timeout)
        self._running = running
        self._emit = emit
        self._armed_at: float | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Settings) -> None:
        self._armed_at, self._seconds = now(), settings.timeout
        self._tell(settings.timeout)

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        if self._armed_at is not None:
            self._notice_timeout()
            self._armed_at = None
            self._tell(0)

    def pytest_runtest_logfinish(self) -> None:
        self._notice_timeout()
        self._seconds = self._default

    def _bounded(self, item: pytest.Item) -> Generator[None]:
        """pytest-timeout arms nothing by default, and leaves teardown unbounded once a test fails."""
        ours = self._armed_at is None
        if ours:
            item.config.hook.pytest_timeout_set_timer(
                item=item, settings=Settings(self._seconds, "signal", True, False)
            )
        try:
            yield
        finally:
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
            self._running().record(timed_out(self._seconds))
        return late

    def _tell(self, seconds: float) -> None:
        attempt = self._running()
        self._emit(Timer(attempt.monitored.session.target.name, attempt.identity.id, seconds))
