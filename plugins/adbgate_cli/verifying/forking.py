"""Forks a child that sends its events to this process, and that ends when this process does."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe

from adbgate._util.background import in_background, start_thread
from adbgate.session.channel import Channel, read_event
from adbgate.session.events import Event

SILENCE_SECONDS = 0.2


class Child:
    """The parent's handle on the child."""

    def __init__(self, pid: int, connection: Connection) -> None:
        self._pid = pid
        self._connection = connection
        self._status = in_background(lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    def events(self) -> Iterator[Event | None]:
        """Yield each event as it comes, and None after each moment of silence, until the child ends."""
        # A process that a test forked may hold the pipe open, so its end is not waited for.
        with suppress(EOFError, OSError):
            while not self._status.done() or self._connection.poll():
                has_message = self._connection.poll(SILENCE_SECONDS)
                yield read_event(self._connection.recv_bytes()) if has_message else None

    def send_signal(self, number: int) -> None:
        """Send the child a signal, unless it has ended."""
        if not self._status.done():
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def wait(self, seconds: float) -> int:
        """Return the child's exit status, or minus the signal that ended it. Kill it after `seconds`."""
        if not wait([self._status], seconds).done:
            self.send_signal(signal.SIGKILL)
        return self._status.result()


def fork(work: Callable[[Channel], int]) -> Child:
    """Run `work` in a child, which exits with its result. Call it before any thread has started.

    The child leaves by SystemExit, through the caller's frames, so that Python ends as usual: it waits for a
    test's threads and runs `atexit`, which `multiprocessing` would not. So hold nothing that needs closing.
    """
    ours, theirs = Pipe()
    # Left ignored by whatever started adbgate, it would discard the child's status.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    sys.stdout.flush()
    pid = os.fork()
    if pid:
        theirs.close()
        return Child(pid, ours)
    ours.close()
    start_thread(partial(_end_with_parent, theirs))
    sys.exit(work(Channel(theirs.send_bytes)))


def _end_with_parent(connection: Connection) -> None:
    """Exit once the parent has gone: after its `kill -9`, nothing should go on touching the device."""
    with suppress(OSError):
        connection.poll(None)
    os._exit(1)
