"""The signals that stop a run. Each is remembered, even if a test swallows it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from adbgate._util.clock import now

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

GRACE = 10
"""How long a process may linger once it has finished, been told to stop, or outlived a test's timeout."""
GRACE_TO_PUT_BACK = 300
"""Putting a value back can take a reboot. A second Ctrl-C gives that up."""

ECHO_SECONDS = 1
"""Ctrl-C reaches pytest twice, directly and through `adbgate verify`. The second would abort teardown."""


class Interrupts:
    """Turns the first stopping signal into KeyboardInterrupt, and remembers it."""

    def __init__(self) -> None:
        self._last: float | None = None
        self._is_watching = False
        self._is_held_off = False

    @property
    def seen(self) -> bool:
        return self._last is not None

    def watch(self, cleanup: ExitStack) -> None:
        """Handle the stopping signals until `cleanup` closes. Only the main thread can."""
        if threading.current_thread() is not threading.main_thread():
            return
        for number in STOPPING:
            if signal.getsignal(number) is not signal.SIG_IGN:
                cleanup.callback(signal.signal, number, signal.signal(number, self._interrupt))
        self._is_watching = True
        cleanup.callback(setattr, self, "_is_watching", False)

    def stop_main_thread(self) -> None:
        """Stop the run from another thread as a signal would, unless one has."""
        if self._is_watching and not self.seen:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    @contextmanager
    def held_off(self) -> Iterator[None]:
        """Keep even the first signal from ending the block."""
        self._is_held_off = True
        try:
            yield
        finally:
            self._is_held_off = False

    def _interrupt(self, number: int, frame: object) -> None:
        """Raise for the first signal, and later only for Ctrl-C. A CI server sends several."""
        if self._last is None:
            self._last = now()
            if not self._is_held_off:
                raise KeyboardInterrupt
        elif number == signal.SIGINT and now() - self._last > ECHO_SECONDS:
            self._last = now()
            raise KeyboardInterrupt
