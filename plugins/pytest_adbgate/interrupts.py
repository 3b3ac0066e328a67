"""SIGINT and SIGTERM: either stops the run, and is remembered even if a test swallows it."""

import signal
import threading
from contextlib import ExitStack

from adbgate._util.clock import now

ECHO_SECONDS = 1
"""Ctrl-C reaches pytest twice, directly and through `adbgate verify`. The second would abort teardown."""


class Interrupts:
    def __init__(self) -> None:
        self._last: float | None = None

    @property
    def seen(self) -> bool:
        return self._last is not None

    def watch(self, cleanup: ExitStack) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not signal.SIG_IGN:
                cleanup.callback(signal.signal, number, signal.signal(number, self._interrupt))

    def _interrupt(self, number: int, frame: object) -> None:
        if self._last is None or now() - self._last > ECHO_SECONDS:
            self._last = now()
            raise KeyboardInterrupt
