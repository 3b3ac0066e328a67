"""The one way by which a run's events reach its result collector."""

import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from adbgate._util.interrupts import STOPPING
from adbgate.session.events import Emit, Event


class Channel:
    """Sends each event whole and at once, so that a process which is killed has lost none.

    `send` hands a message to whatever holds the collector: the parent's pipe, pytest-xdist's controller or,
    under plain pytest, this process itself. In each case the collector gets a copy, and one at a time.
    """

    def __init__(self, send: Callable[[bytes], object]) -> None:
        self._send = send
        self._lock = threading.RLock()
        self.listeners: list[Emit] = []
        """Each is also given every event, in this process."""

    def emit(self, event: Event) -> None:
        """Send an event. It is dropped if the collector has gone, and the run then has no verdict."""
        # Ctrl-C or a test's timeout must not cut a message in two.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, (*STOPPING, signal.SIGALRM))
            with self._lock, suppress(ConnectionError):
                self._send(pickle.dumps(event))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for listener in self.listeners:
            listener(event)


def read_event(message: bytes) -> Event:
    """Return the event in a message. Only the run's own processes send any, so a pickle is no new trust."""
    event: Event = pickle.loads(message)
    return event
