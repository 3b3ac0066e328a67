"""Runs `python -P -m MODULE ...` in a fork of a process that has loaded everything.

The server is this file, run as a script. It has no threads, so it is safe to fork. A fork leaves the server's
loop and ends through the interpreter's own exit, with its threads joined and its `atexit` functions run,
which the fork server of `multiprocessing` leaves out. Only the freeing of objects at the very end is skipped.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import selectors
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

PYTHON = (sys.executable, "-P", "-m")

_PACKAGES = ("adbgate", "adbgate_cli", "adbgate_fake", "pytest_adbgate")
# No pytest plugin belongs here: pytest warns of one that was imported before it could rewrite its asserts.
_LIBRARIES = ("pytest", "_pytest", "pdb", "pygments.lexers.python", "pygments.lexers.diff", "encodings.idna")
_CLOCK_SITE = Path(__file__).with_name("clock_site")


def _read_at_start(env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that an interpreter reads only as it starts, less the path of the tests' clock."""
    read = {name: text for name, text in env.items() if name.startswith(("PYTHON", "LC_", "LANG", "TZ"))}
    path = read.pop("PYTHONPATH", "").removeprefix(str(_CLOCK_SITE)).removeprefix(os.pathsep)
    return read | {"PYTHONPATH": path}


_SERVER_ENV = _read_at_start(os.environ)
_SERVER_ENV.pop("PYTHONDONTWRITEBYTECODE", None)  # The root conftest is about to unset it.


def can_fork(command: Sequence[str], env: Mapping[str, str]) -> bool:
    """Return whether a fork would be the same interpreter as this command starts."""
    return tuple(command[: len(PYTHON)]) == PYTHON and _read_at_start(env) == _SERVER_ENV


class Fork:
    """A forked run in a session of its own, with as much of `subprocess.Popen` as the tests use."""

    def __init__(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: str = os.devnull
    ) -> None:
        self.args = [os.fspath(word) for word in command]
        self.returncode: int | None = None
        self._channel, theirs = socket.socketpair()
        (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
        descriptors = [theirs.detach(), os.open(stdin, os.O_RDONLY), their_stdout, their_stderr]
        socket.send_fds(_server(), [b"."], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        self.stdout = os.fdopen(stdout, encoding="utf-8")
        self.stderr = os.fdopen(stderr, encoding="utf-8")
        self._printed = {self.stdout: bytearray(), self.stderr: bytearray()}
        request = json.dumps([self.args, str(cwd), dict(env)], default=os.fspath)
        self._channel.sendall(request.encode() + b"\n")
        self.pid = self._receive()

    def _receive(self) -> int:
        data = self._channel.recv(4, socket.MSG_WAITALL)
        assert len(data) == 4, "the fork server has gone"
        return int.from_bytes(data, signed=True)

    def poll(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            self._channel.settimeout(timeout)
            try:
                self.returncode = self._receive()
            except (TimeoutError, BlockingIOError):
                raise subprocess.TimeoutExpired(self.args, timeout or 0) from None
            self._channel.close()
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
def _server() -> socket.socket:
    """Start this test process's server, which ends when the returned socket closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        # Python sets up its streams for the kind of file that they start on, and a fork gets pipes.
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env=_SERVER_ENV,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    atexit.register(server.wait)
    atexit.register(ours.shutdown, socket.SHUT_WR)
    return ours


def _preload(name: str) -> None:
    """Import a module and all below it, but for scripts and for the tests that pytest must import itself."""
    with suppress(Exception):  # The run that needs a broken module shows its error.
        module = importlib.import_module(name)
        for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if not found.name.startswith(("test_", "__main__", "conftest")):
                _preload(f"{name}.{found.name}")


def _serve(requests: socket.socket) -> list[int]:
    """Fork for each request, and report each fork's status. Return only in a fork, with its descriptors."""
    channels: dict[int, int] = {}

    def report_ended() -> None:
        for pid in list(channels):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                with suppress(OSError), socket.socket(fileno=channels.pop(pid)) as channel:
                    channel.sendall(os.waitstatus_to_exitcode(status).to_bytes(4, signed=True))

    # The handler does nothing: the signal wakes the loop through this pair.
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker.fileno())
    with requests, woken, waker, selectors.SelectSelector() as selector:
        selector.register(requests, selectors.EVENT_READ)
        selector.register(woken, selectors.EVENT_READ)
        while True:
            if selector.select()[0][0].fileobj is woken:
                woken.recv(4096)
                report_ended()
                continue
            _, descriptors, _, _ = socket.recv_fds(requests, 1, 4)
            if not descriptors:
                os._exit(0)
            pid = os.fork()
            if pid == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for channel in channels.values():
                    os.close(channel)
                return descriptors
            channels[pid], *streams = descriptors
            for stream in streams:
                os.close(stream)


def _become_run(channel: int, *streams: int) -> str:
    """Take on the request's session, streams, folder, environment and arguments, and return its module."""
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with socket.socket(fileno=channel) as test, test.makefile("rb") as lines:
        command, cwd, env = json.loads(lines.readline())
        test.sendall(os.getpid().to_bytes(4))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    if env.get("PYTHONPATH", "").startswith(str(_CLOCK_SITE)):
        sys.path.insert(0, str(_CLOCK_SITE))
        runpy.run_path(str(_CLOCK_SITE / "sitecustomize.py"))
    sys.orig_argv = command
    sys.argv = command[len(PYTHON) :]
    return sys.argv[0]


def _load_everything() -> None:
    gc.disable()
    for package in (*_LIBRARIES, *_PACKAGES):
        _preload(package)
    with suppress(Exception):
        sys.modules["adbgate.reports.page"].load_templates()
    gc.freeze()  # Or each fork's collector would touch, and so copy, every page.
    gc.enable()


def _main() -> None:
    status = None

    @atexit.register
    def skip_freeing() -> None:
        """Exit after all threads and all other `atexit` functions. Freeing the modules would take 80 ms."""
        if isinstance(status, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    _load_everything()
    module = _become_run(*_serve(socket.socket(fileno=int(sys.argv[1]))))
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        status = ending.code
        raise


if __name__ == "__main__":
    _main()
