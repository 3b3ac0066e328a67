"""Work done side by side."""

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


def in_background(work: Callable[[], T]) -> Future[T]:
    """Uses a daemon thread: an executor would make Ctrl-C wait for a device that hangs."""
    _spare_address_space()
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="adbgate", daemon=True).start()
    return future


@cache
def _spare_address_space() -> None:
    """glibc reserves 64 MiB for each thread's own arena, so a dozen queries would use up `ulimit -v` 1 GB."""
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        with suppress(ImportError, OSError, AttributeError):  # Other C libraries have no such arenas.
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
