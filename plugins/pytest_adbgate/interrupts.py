"""The signals that stop a run. Each is remembered, even if a test swallows it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from adbgate._util.clock import now
from adbgate._util.signals import STOPPING

ECHO_SECONDS = 1
"""Ctrl-C reaches pytest twice, directly and through `adbgate verify`. The second would abort teardown."""


class Interrupts:
    def __init__(self) -> None:
        self._last: float | None = None
        self._is_watching = False
        self._is_held_off = False

    @property
    def seen(self) -> bool:
        return self._last is not None

    def watch(self, cleanup: ExitStack) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        for number in STOPPING:
            if signal.getsignal(number) is not signal.SIG_IGN:
                cleanup.callback(signal.signal, number, signal.signal(number, self._interrupt))
        self._is_watching = True
        cleanup.callback(setattr, self, "_is_watching", False)

    def stop_main_thread(self) -> None:
        """From another thread: stop the run as a signal would, unless one has."""
        if self._is_watching and not self.seen:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    @contextmanager
    def held_off(self) -> Iterator[None]:
        """Let not even the first signal end the block."""
        self._is_held_off = True
        try:
            yield
        finally:
            self._is_held_off = False

    def _interrupt(self, number: int, frame: object) -> None:
        """Of later signals only Ctrl-C counts: a CI server sends several, and teardown must outlast them."""
        if self._last is None:
            self._last = now()
            if not self._is_held_off:
                raise KeyboardInterrupt
        elif number == signal.SIGINT and now() - self._last > ECHO_SECONDS:
            self._last = now()
            raise KeyboardInterrupt
