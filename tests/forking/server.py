"""The fork server: a script that loads everything once, and then forks for each request.

It has no threads, so it is safe to fork. A fork leaves the loop and ends through the interpreter's own exit,
with its threads joined and its `atexit` functions run, which the fork server of `multiprocessing` leaves out.
Only the freeing of objects at the very end is skipped.
"""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import resource
import runpy
import select
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

PACKAGES = ("adbgate", "adbgate_cli", "adbgate_fake", "pytest_adbgate")
PLUGINS = ("xdist", "pytest_timeout")
LIBRARIES = ("pytest", "_pytest", "pdb", "pygments.lexers.python", "pygments.lexers.diff", "encodings.idna")
CLOCK_SITE = str(Path(__file__).parents[1] / "clock_site")
STAND_IN = str(Path(__file__).with_name("stand_in.py"))


def read_at_start(env: dict[str, str]) -> dict[str, str]:
    """Return the variables that an interpreter reads only as it starts, less the path of the tests' clock."""
    read = {name: text for name, text in env.items() if name.startswith(("PYTHON", "LC_", "LANG", "TZ"))}
    path = read.pop("PYTHONPATH", "").removeprefix(CLOCK_SITE).removeprefix(os.pathsep)
    return read | {"PYTHONPATH": path}


def preload(name: str) -> None:
    """Import a module and all below it, but for scripts and for the tests that pytest must import itself."""
    with suppress(Exception):  # The run that needs a broken module shows its error.
        module = importlib.import_module(name)
        for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if not found.name.startswith(("test_", "__main__", "conftest")):
                preload(f"{name}.{found.name}")


def list_only_hooks_and_fixtures() -> None:
    """Shorten `dir()` of pytest's own plugins. Each run searches it twice, which is a tenth of its time."""
    fixture = type(sys.modules["pytest"].fixture(lambda: None))
    for name, module in sys.modules.items():
        if name.startswith("_pytest."):
            members = vars(module).items()
            module.__dir__ = [
                key for key, one in members if key[:7] == "pytest_" or type(one) is fixture
            ].copy


def read_entry_points_once() -> None:
    """Keep each installed package's entry points. pytest reads them all again for each `-p`."""
    known = {each._path: each.entry_points for each in metadata.distributions()}
    read = metadata.Distribution.entry_points.fget
    metadata.PathDistribution.entry_points = property(
        lambda each: known[each._path] if each._path in known else read(each)
    )


def load_everything() -> None:
    gc.disable()
    for name in (*LIBRARIES, "faulthandler", "encodings.ascii", *PLUGINS, *PACKAGES):
        preload(name)
    for name, module in sys.modules.items():
        if name.startswith(PLUGINS):
            module.__doc__ = (
                "PYTEST_DONT_REWRITE"  # Or pytest would warn that it came too late to rewrite it.
            )
    list_only_hooks_and_fixtures()
    read_entry_points_once()
    with suppress(Exception):
        sys.modules["adbgate.reports.page"].load_templates()
    gc.freeze()  # Or each fork's collector would touch, and so copy, every page.
    gc.enable()


def fork_workers_too(address: str) -> None:
    """Have pytest-xdist start its workers through the stand-in."""
    from execnet import gateway_io

    cold = gateway_io.popen_args
    gateway_io.popen_args = lambda spec: [sys.executable, "-IS", STAND_IN, address, *cold(spec)]


def serve(listener: socket.socket, owner: socket.socket) -> tuple[dict, list[int], socket.socket]:
    """Fork for each connection until `owner` closes. Return only in a fork, with its request."""
    own_env = read_at_start(os.environ)
    running: dict[socket.socket, int] = {}
    # The handler does nothing: the signal wakes the loop through this pair.
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker.fileno())
    with listener, owner, woken, waker:
        while True:
            (ready, *_), _, _ = select.select([woken, *running, listener, owner], [], [])
            if ready is woken:
                woken.recv(4096)
                report_ended(running)
            elif ready in running:
                end(ready, running.pop(ready))
            elif ready is listener:
                client, _ = listener.accept()
                request, descriptors = receive(client)
                if request and read_at_start(request["env"]) == own_env:
                    running[client] = os.fork()
                    if running[client] == 0:
                        break
                else:
                    client.close()
                for descriptor in descriptors:
                    os.close(descriptor)
            else:
                for client, pid in running.items():
                    end(client, pid)
                os._exit(0)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for other in running.keys() - {client}:
        other.close()
    return request, descriptors, client


def receive(client: socket.socket) -> tuple[dict | None, list[int]]:
    """Return a request and its descriptors. A client that was killed while it asked has no request."""
    size, descriptors, _, _ = socket.recv_fds(client, 4, 4)
    with suppress(EOFError, ValueError), client.makefile("rb") as rest:
        return marshal.loads(rest.read(int.from_bytes(size))), descriptors
    return None, descriptors


def report_ended(running: dict[socket.socket, int]) -> None:
    for client, pid in list(running.items()):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            del running[client]
            with client, suppress(OSError):
                client.sendall(os.waitstatus_to_exitcode(status).to_bytes(4, signed=True))


def end(client: socket.socket, pid: int) -> None:
    """Kill a fork whose client has gone."""
    client.close()
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def become_run(request: dict, descriptors: list[int], client: socket.socket) -> list[str]:
    """Take on the request's session, streams, folder, limits and environment, and return its command."""
    os.setsid()
    *streams, folder = descriptors
    os.fchdir(folder)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in descriptors:
        os.close(descriptor)
    for kind, limits in request["limits"].items():
        resource.setrlimit(kind, limits)
    os.environ.clear()
    os.environ.update(request["env"])
    tempfile.tempdir = None
    if os.environ.get("PYTHONPATH", "").startswith(CLOCK_SITE):
        sys.path.insert(0, CLOCK_SITE)
        runpy.run_path(f"{CLOCK_SITE}/sitecustomize.py")
    with client:
        client.sendall(os.getpid().to_bytes(4))
    return request["command"]


def run(command: list[str]) -> None:
    sys.orig_argv = command
    match command[1:]:
        case ["-P", "-m", module, *words]:
            sys.argv = ["-m", *words]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-u", "-c", code]:  # A worker of pytest-xdist.
            sys.argv = ["-c"]
            sys.path.insert(0, "")
            exec(code, {"__name__": "__main__"})
        case _:
            sys.exit(f"the fork server cannot run {command}")
    sys.exit(0)


def main(*descriptors: str) -> None:
    status = None

    @atexit.register
    def skip_freeing() -> None:
        """Exit after all threads and all other `atexit` functions. Freeing the modules would take 80 ms."""
        if isinstance(status, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    listener, owner = (socket.socket(fileno=int(number)) for number in descriptors)
    fork_workers_too(listener.getsockname())
    load_everything()
    try:
        run(become_run(*serve(listener, owner)))
    except SystemExit as ending:
        status = ending.code
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
