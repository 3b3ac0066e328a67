"""The child of `adbgate verify`: runs pytest, and sends each event to the parent."""

import os
import pickle
import socket
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from adbgate._util.background import start_thread
from adbgate._util.console import make_streams_safe
from adbgate_cli import startup

if TYPE_CHECKING:
    from adbgate.session.events import Event

# A project's ini, conftest and cache have no say in a suite that is not the project's.
ALONE = [f"-c{os.devnull}", "--rootdir=.", "--noconftest"]
PLAIN = [*ALONE, "-pno:cacheprovider", "-pno:stepwise", *startup.NO_AUTOLOAD, *startup.LEAN_PYTEST]


class Parent:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._lock = threading.Lock()
        self.mode = self._socket.recv(64).decode()
        """Comes once the old reports are replaced. Empty if the parent has gone."""
        start_thread(self._end_with_it)

    def emit(self, event: "Event") -> None:
        data = pickle.dumps(event)
        with self._lock, suppress(BrokenPipeError):
            self._socket.sendall(len(data).to_bytes(4) + data)

    def _end_with_it(self) -> None:
        """After `kill -9` of the parent, nothing should go on touching the device."""
        with suppress(OSError):
            self._socket.recv(1)
        os._exit(1)


def main(descriptor: str, *args: str) -> int:
    make_streams_safe()
    with startup.loading():
        import adbgate.lab.lab  # noqa: F401  (It loads while the parent prepares the report folder.)

        parent, lab = Parent(int(descriptor)), None
        if not parent.mode:
            return 1
        if parent.mode == "plain":
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            lab = startup.ask_early(list(args), parent.emit)

        import pytest

        from pytest_adbgate.guards import report_thread_errors
        from pytest_adbgate.verification import Supervision

    report_thread_errors(parent.emit)  # For a thread that outlives pytest's own hook.
    ours = {"plain": PLAIN, "alone": ALONE}.get(parent.mode, [])
    words = ["-ppytest_adbgate", "-q", "--no-header", *ours, *args]
    try:
        return int(pytest.main(words, plugins=[Supervision(parent.emit, lab)]))
    except UnicodeDecodeError:
        from adbgate.session.events import Refusal
        from adbgate_cli.verifying.addopts import not_in_utf_8

        if not (why := not_in_utf_8(list(args))):
            raise
        parent.emit(Refusal(why))
        return 0


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        sys.exit(main(*sys.argv[1:]))
    sys.exit(1)
