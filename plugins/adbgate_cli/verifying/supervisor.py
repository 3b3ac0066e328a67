"""The parent's side of the child process."""

import pickle
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from adbgate.run.collector import ResultCollector
from adbgate.session.events import Event, Stopped
from adbgate_cli.verifying.progress import Progress
from adbgate_cli.verifying.spawning import Process

Mode = Literal["plain", "alone", "project"]
"""plain: bundled checks and no pytest options. alone: no Python suite of the user's. project: the rest."""

GRACE = 10
"""How long a child may linger once it has finished, been told to stop, or outlived a test's timeout."""

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Child:
    def __init__(self, process: Process, line: socket.socket) -> None:
        self._process = process
        self._socket = line
        self._signalled = False

    def release(self, mode: Mode) -> None:
        """The child does nothing but load until it is told its mode."""
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._pass_on)
        with suppress(BrokenPipeError):
            self._socket.sendall(mode.encode())

    def _pass_on(self, number: int, frame: object) -> None:
        self._signalled = True
        self._process.send(signal.SIGTERM)

    def follow(self, collector: ResultCollector) -> int:
        """Notes the child's entries until it ends, and gives its exit status."""
        received, progress = bytearray(), Progress(sys.stderr)
        ending_since: float | None = None
        chunk: bytes | None
        self._socket.settimeout(0.2)
        while True:
            if self._signalled:
                collector.add(Stopped("interrupted"))
            try:
                chunk = self._socket.recv(2**20)
            except TimeoutError:
                # A process that a test forked may hold the socket open.
                chunk = None if self._process.poll() is None else b""
            except ConnectionResetError:  # It died before it read its mode.
                break
            if chunk == b"":
                break
            received += chunk or b""
            for event in _whole_events(received):
                collector.add(event)
                progress.add(event)
            progress.draw()
            if ending_since is None and (collector.finished or self._signalled):
                ending_since = time.monotonic()
            lingers = ending_since is not None and time.monotonic() - ending_since > GRACE
            if lingers or (chunk is None and collector.overdue(GRACE) and not _may_be_debugging()):
                collector.add(Stopped("pytest would not end, and was killed"))
                self._process.send(signal.SIGKILL)
        progress.clear()
        status = self._wait()
        if self._signalled:
            collector.add(Stopped("interrupted"))
        return status

    def _wait(self) -> int:
        deadline = time.monotonic() + GRACE
        while (status := self._process.poll()) is None:
            if time.monotonic() > deadline:
                self._process.send(signal.SIGKILL)
            time.sleep(0.001)
        return status


def _whole_events(received: bytearray) -> Iterator[Event]:
    """Each entry is a four-byte length and a pickle, from our own child over a private socket."""
    while len(received) >= 4 and len(received) >= (end := 4 + int.from_bytes(received[:4])):
        yield pickle.loads(received[4:end])
        del received[:end]


def _may_be_debugging() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
