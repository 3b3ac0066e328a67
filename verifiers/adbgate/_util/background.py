"""Work done side by side."""

import math
import resource
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import TypeVar

T = TypeVar("T")

_M_ARENA_MAX = -8
_USUAL_STACK = 8 * 2**20
_FEWEST_THREADS = 4


def in_background(work: Callable[[], T]) -> Future[T]:
    """Uses a daemon thread: an executor would make Ctrl-C wait for a device that hangs.

    With no room for another thread the caller does the work. Queueing could deadlock, as work waits for work.
    """
    _spare_address_space()
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    if threading.active_count() < _most_threads():
        threading.Thread(target=run, name="adbgate", daemon=True).start()
        return future
    # Not `run`: an interrupt is meant for the caller.
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    return future


@cache
def _most_threads() -> float:
    """Under `ulimit -v` each thread's whole stack counts, used or not. Together they get a third of it."""
    space, stack = (resource.getrlimit(what)[0] for what in (resource.RLIMIT_AS, resource.RLIMIT_STACK))
    if space == resource.RLIM_INFINITY:
        return math.inf
    return max(_FEWEST_THREADS, space / 3 / max(stack, _USUAL_STACK))


@cache
def _spare_address_space() -> None:
    """glibc reserves 64 MiB for each thread's own arena, so a dozen queries would use up `ulimit -v` 1 GB."""
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        with suppress(ImportError, OSError, AttributeError):  # Other C libraries have no such arenas.
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
