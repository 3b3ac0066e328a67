"""Starts the child of a verification. This runs before anything slow is imported: keep it light."""

import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple


class Child(NamedTuple):
    process: "subprocess.Popen[bytes]"
    channel: socket.socket
    """The child reads its mode from it, and sends its events down it."""


@contextmanager
def started(args: list[str], env: Mapping[str, str] | None = None) -> Iterator[Child]:
    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    python = [sys.executable, "-P", *["-O"] * sys.flags.optimize]
    command = [*python, "-m", "adbgate_cli.verifying.child", str(theirs.fileno()), *args]
    # Left ignored by whatever started adbgate, it would discard the child's status.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with ours, subprocess.Popen(command, env=env, close_fds=False) as process:
        theirs.close()
        try:
            yield Child(process, ours)
        finally:
            process.kill()
