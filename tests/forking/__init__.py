"""Runs `python -P -m MODULE ...` in a fork of a process that has loaded everything, since imports are slow.

A test starts a `Fork`. Another program reaches the same server through `stand_in`.
"""

import atexit
import os
import selectors
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from forking import server
from forking.stand_in import receive_status, request_fork

PYTHON = (sys.executable, "-P", "-m")

_SCRIPTS = {"adbgate": "adbgate_cli", "pytest": "pytest"}
_SERVER_ENV = server.read_at_start(os.environ)
_SERVER_ENV.pop("PYTHONDONTWRITEBYTECODE", None)  # The root conftest is about to unset it.


def can_fork(command: Sequence[str], env: Mapping[str, str]) -> bool:
    """Return whether a fork would be the same interpreter as this command starts."""
    return tuple(command[: len(PYTHON)]) == PYTHON and server.read_at_start(env) == _SERVER_ENV


def through_stand_in(command: Sequence[str]) -> list[str]:
    """Return the command with the stand-in ahead of the first `python -P -m` among its words."""
    for at in range(len(command)):
        if tuple(command[at : at + len(PYTHON)]) == PYTHON:
            return [*command[:at], sys.executable, "-IS", server.STAND_IN, _address(), *command[at:]]
    return list(command)


@cache
def scripts_folder() -> Path:
    """Return a folder for PATH, in which `adbgate` and `pytest` go through the stand-in."""
    folder = Path(_address()).parent
    for name, module in _SCRIPTS.items():
        (folder / name).write_text(
            f'#!/bin/sh\nexec {shlex.join(through_stand_in([*PYTHON, module]))} "$@"\n'
        )
        (folder / name).chmod(0o755)
    return folder


class Fork:
    """A forked run in a session of its own, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        self.args = [str(word) for word in command]
        self.returncode: int | None = None
        (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
        streams = [os.open(os.devnull, os.O_RDONLY), their_stdout, their_stderr]
        texts = {name: str(text) for name, text in env.items()}
        self._channel, self.pid = request_fork(_address(), self.args, texts, streams, cwd)
        assert self.pid, "the fork server declined"
        for stream in streams:
            os.close(stream)
        self.stdout = os.fdopen(stdout, encoding="utf-8")
        self.stderr = os.fdopen(stderr, encoding="utf-8")
        self._printed = {self.stdout: bytearray(), self.stderr: bytearray()}

    def poll(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            self._channel.settimeout(timeout)
            try:
                self.returncode = receive_status(self._channel)
            except (TimeoutError, BlockingIOError):
                raise subprocess.TimeoutExpired(self.args, timeout or 0) from None
        return self.returncode

    def communicate(self, timeout: float = 3600) -> tuple[str, str]:
        deadline = time.monotonic() + timeout
        with selectors.DefaultSelector() as selector:
            for stream, printed in self._printed.items():
                if not stream.closed:
                    selector.register(stream, selectors.EVENT_READ, printed)
            while selector.get_map():
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(self.args, timeout)
                for key, _ in selector.select(deadline - time.monotonic()):
                    data = os.read(key.fd, 1 << 16)
                    key.data.extend(data)
                    if not data:
                        selector.unregister(key.fileobj)
                        key.fileobj.close()
        self.wait(timeout)
        stdout, stderr = (
            data.decode().replace("\r\n", "\n").replace("\r", "\n") for data in self._printed.values()
        )
        return stdout, stderr

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


@cache
def _address() -> str:
    """Start this test process's server, which ends with it, and return the path of its socket."""
    folder = tempfile.mkdtemp(prefix="adbgate-forks-")
    atexit.register(shutil.rmtree, folder)
    ours, theirs = socket.socketpair()
    with theirs, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        # Python sets up its streams for the kind of file that they start on, and most forks get pipes.
        process = subprocess.Popen(
            [sys.executable, "-P", server.__file__, str(listener.fileno()), str(theirs.fileno())],
            env=_SERVER_ENV,
            pass_fds=[listener.fileno(), theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    atexit.register(process.communicate)
    atexit.register(ours.shutdown, socket.SHUT_WR)
    return f"{folder}/socket"
