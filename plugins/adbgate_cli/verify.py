"""`adbgate verify`. The child is started before anything else is imported, so both processes load at once."""

import gc
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


def run(args: list[str]) -> int:
    with started(args) as (process, line), _without_collecting():
        from adbgate_cli.parent import supervise
        from adbgate_cli.supervisor import Child

        return supervise(args, Child(process, line))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The parent keeps nearly all that it makes, so collecting, also at exit, only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def started(
    args: list[str], env: Mapping[str, str] | None = None
) -> Iterator[tuple["subprocess.Popen[bytes]", socket.socket]]:
    ours, theirs = socket.socketpair()
    flags = ["-P", *["-O"] * sys.flags.optimize]
    with theirs:
        command = [sys.executable, *flags, "-m", "adbgate_cli.child", str(theirs.fileno()), *args]
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=env)
    try:
        yield process, ours
    finally:
        process.kill()
        ours.close()
