"""Starts the child of a verification. This runs before anything slow is imported: keep it light."""

import os
import signal
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress


class Process:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._status: int | None = None

    def poll(self) -> int | None:
        """Its exit status, negative for a signal, or None while it runs."""
        if self._status is None and (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def send(self, number: signal.Signals) -> None:
        # Once it has been waited for, the pid may be another process's.
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)


@contextmanager
def started(
    args: list[str], env: Mapping[str, str] | None = None, *, fork: bool = False
) -> Iterator[tuple[Process, socket.socket]]:
    """`fork` saves starting Python again. It is for a caller that has one thread, and no `env`."""
    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    flags = ["-P", *["-O"] * sys.flags.optimize]
    command = [sys.executable, *flags, "-m", "adbgate_cli.verifying.child", str(theirs.fileno()), *args]
    # Left ignored by whatever started adbgate, it would discard the child's status.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with theirs:
        if not fork:
            pid = os.posix_spawn(sys.executable, command, os.environ if env is None else env)
        elif not (pid := os.fork()):
            try:
                ours.close()
                _be_the_child(theirs, command, args)
            finally:
                os._exit(1)
    process = Process(pid)
    try:
        yield process, ours
    finally:
        process.send(signal.SIGKILL)
        ours.close()


def _be_the_child(line: socket.socket, command: list[str], args: list[str]) -> None:
    """Only a plain run stays in the fork. Other code gets an interpreter of its own, and an ordinary exit."""
    try:
        if not sys.flags.safe_path:
            del sys.path[0]
        from adbgate_cli.verifying import child

        mode = line.recv(64, socket.MSG_PEEK)
        if mode == b"plain":
            child.main(str(line.detach()), *args)
        elif mode:
            os.execv(command[0], command)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
