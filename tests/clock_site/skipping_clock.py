"""A clock for adbgate and the fake on which a wait costs nothing: it runs in real time, and skips pauses.

Its state is in a file, so all processes of a test share it. Time skips only while every thread that is in
a wait sleeps, and only as far as the first of them needs. So waits side by side overlap, and none misses an
attempt.
"""

import fcntl
import json
import mmap
import os
import threading
import time
from contextlib import contextmanager
from functools import partialmethod
from pathlib import Path

from adbgate._util import clock
from adbgate_fake import FakeServer

VARIABLE = "SKIPPING_CLOCK"
"""Names the clock's folder to a run. The product never reads it."""


class SkippingClock(clock.Clock):
    def __init__(self, folder: Path) -> None:
        """Join the clock in this folder, or start one."""
        self.folder = folder
        with (folder / "skipped").open("a+b") as file:
            file.truncate(8)
            self._skipped_ns = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        (folder / "waiters").touch()

    def install(self, replace=setattr) -> None:
        """Make this the clock of adbgate, and of each fake that this process makes from now on."""
        replace(clock, "CLOCK", self)
        replace(FakeServer, "__init__", partialmethod(FakeServer.__init__, clock=self.time_ns))

    def leave(self) -> None:
        """Close the shared file. A thread that outlives its test keeps the time as it is now."""
        self._skipped_ns = [self._skipped_ns[0]]

    @property
    def skipped(self) -> float:
        """Seconds that have passed at no cost."""
        return self._skipped_ns[0] / 1e9

    def skip(self, seconds: int) -> None:
        """Move time on at once, whoever is waiting."""
        with self._waiters():
            self._skipped_ns[0] += seconds * 10**9

    def time_ns(self) -> int:
        """Return epoch nanoseconds. This is the fake's clock."""
        return time.clock_gettime_ns(time.CLOCK_REALTIME) + self._skipped_ns[0]

    def steady_time(self) -> float:
        return super().steady_time() + self.skipped

    def wall_time(self) -> float:
        return super().wall_time() + self.skipped

    def sleep(self, seconds: float) -> None:
        until = self.steady_time() + seconds
        with self.timed_wait():
            while self.steady_time() < until:
                with self._waiters() as waiters:
                    waiters[_this_thread()] = until
                    first = min(wakes for thread, wakes in waiters.items() if _is_alive(thread))
                    if first > self.steady_time():
                        self._skipped_ns[0] += max(0, round((first - self.steady_time()) * 1e9))
                if self.steady_time() < until:
                    time.sleep(0.0005)

    @contextmanager
    def timed_wait(self):
        with self._waiters() as waiters:
            is_outermost = _this_thread() not in waiters
            waiters[_this_thread()] = 0
        try:
            with super().timed_wait() as waited:
                yield waited
        finally:
            with self._waiters() as waiters:
                if is_outermost:
                    del waiters[_this_thread()]
                else:
                    waiters[_this_thread()] = 0

    @contextmanager
    def _waiters(self):
        """Lock and yield when each thread in a wait wakes. For one that is at work, that is in the past."""
        with (self.folder / "waiters").open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            waiters = json.loads(file.read() or "{}")
            yield waiters
            file.seek(0)
            # One write of a fixed length, so that a process that is killed leaves the file whole.
            file.write(json.dumps(waiters).ljust(4096))


def join_from_environment() -> None:
    """Install the clock of the test that started this process, if it has one."""
    if VARIABLE in os.environ:
        SkippingClock(Path(os.environ[VARIABLE])).install()


def _this_thread() -> str:
    return f"{os.getpid()} {threading.get_ident()}"


def _is_alive(thread: str) -> bool:
    """Return whether the thread's process exists. One that was killed in a wait must not hold time up."""
    try:
        os.kill(int(thread.split()[0]), 0)
    except ProcessLookupError:
        return False
    return True
