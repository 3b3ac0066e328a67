"""The host's clocks. freezegun in a user's test leaves them all alone.

A limit on something that may hang (a socket, a test, a child process) goes by `now`. A deliberate wait, and
any time that is compared with a device's, goes by the other functions, and so by `CLOCK`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager


def now() -> float:
    """Return real seconds on a monotonic clock that all processes share."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


class Clock:
    """The time that adbgate shares with a device."""

    def steady_time(self) -> float:
        return now()

    def wall_time(self) -> float:
        return time.clock_gettime(time.CLOCK_REALTIME)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    @contextmanager
    def timed_wait(self) -> Iterator[Callable[[], float]]:
        began = self.steady_time()
        yield lambda: self.steady_time() - began


CLOCK = Clock()
"""No option or variable may ever replace it: a wait that is skipped on a real device is a false PASS."""


def steady_time() -> float:
    """Return seconds on a monotonic clock that keeps pace with a device's."""
    return CLOCK.steady_time()


def wall_time() -> float:
    """Return epoch seconds, which also pass while the host sleeps."""
    return CLOCK.wall_time()


def sleep(seconds: float) -> None:
    """Give a device this many seconds."""
    CLOCK.sleep(seconds)


def timed_wait() -> AbstractContextManager[Callable[[], float]]:
    """Enclose a loop of attempts and pauses, and yield a function that returns the seconds since it began."""
    return CLOCK.timed_wait()
