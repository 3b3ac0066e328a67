"""Runs work on background threads."""

import math
import resource
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import TypeVar

from adbgate._util.interrupts import STOPPING

T = TypeVar("T")

_SPACE_PER_THREAD = 72 * 2**20
"""A thread's stack and its glibc arena, which count against `ulimit -v` whether used or not."""
_FEWEST_THREADS = 4


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a daemon thread, and return its future.

    An executor would make Ctrl-C wait for a device that hangs. With no room for another thread, the caller
    runs the work itself: a queue could deadlock, since one piece of work may wait for another.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    if threading.active_count() < _most_threads():
        start_thread(run)
        return future
    # Not `run`: an interrupt is meant for the caller.
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    return future


def start_thread(work: Callable[[], object]) -> threading.Thread:
    """Start a daemon thread with signals blocked. A signal that it took would not wake the main thread."""
    thread = threading.Thread(target=work, name="adbgate", daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, (*STOPPING, signal.SIGALRM))
    try:
        thread.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return thread


@cache
def _most_threads() -> float:
    """Return how many threads fit in a third of `ulimit -v`."""
    space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if space == resource.RLIM_INFINITY:
        return math.inf
    return max(_FEWEST_THREADS, space / 3 / _SPACE_PER_THREAD)
