"""The child of `adbgate verify`: starts asking the device, then loads and runs pytest."""

import argparse
import gc
import os
import pickle
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from adbgate._util.background import in_background
from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.lab.lab import Lab
from adbgate.run import bundled, suite
from adbgate.session.events import Emit, Event, Setup
from adbgate.suites.ahead import queries_of

# A project's ini, conftest and cache have no say in a suite that is not the project's.
ALONE = [f"-c{os.devnull}", "--rootdir=.", "--noconftest"]
UNUSED_PLUGINS = (
    "cacheprovider stepwise unraisableexception threadexception junitxml doctest pastebin logging"
)
PLAIN = [*ALONE, "--disable-plugin-autoload", "-ppytest_timeout", "--assert=plain", "--capture=no"]
PLAIN += [f"-pno:{name}" for name in UNUSED_PLUGINS.split()]


class Parent:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._lock = threading.Lock()
        self.mode = self._socket.recv(64).decode()
        """Comes once the old reports are replaced. Empty if the parent has refused the run."""
        in_background(self._end_with_it)

    def emit(self, event: Event) -> None:
        data = pickle.dumps(event)
        with self._lock, suppress(BrokenPipeError):
            self._socket.sendall(len(data).to_bytes(4) + data)

    def _end_with_it(self) -> None:
        """After `kill -9` of the parent, nothing should go on touching the device."""
        with suppress(OSError):
            self._socket.recv(1)
        os._exit(1)


def start_asking(args: list[str], emit: Emit) -> Lab | None:
    """None where the run is refused or needs a fake: the plugin sees to both."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    options.declare(parser.add_argument)
    given, words = parser.parse_known_args(args)
    try:
        chosen = options.validate(given, os.environ, "adbgate verify")
        named = [suite.locate(word, Path.cwd()) for word in words or [bundled.DEFAULT]]
        if chosen.run.waivers or any(path.suffix == ".toml" for path in named):
            # A bad file is refused before any device is asked.
            suite.gather(named).waivers(chosen.run.waivers)
    except Refused:
        return None
    if not chosen.targets or sys.flags.optimize:
        return None
    lab = Lab(chosen.targets, chosen, emit)
    emit(Setup(chosen.source, chosen.run, tuple(lab.names), chosen.report_dir))
    for name in lab.names:
        lab.open(name).fetch_ahead(queries_of(named))
    return lab


def main(descriptor: str, *args: str) -> int:
    gc.disable()  # Loading makes no garbage worth the collector's passes.
    parent = Parent(int(descriptor))
    if not (mode := parent.mode):
        return 1
    lab = None
    if mode == "plain":
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        lab = start_asking(list(args), parent.emit)

    import pytest

    from pytest_adbgate.guards import report_thread_errors
    from pytest_adbgate.supervision import Supervision

    gc.freeze()
    gc.enable()
    report_thread_errors(parent.emit)  # For a thread that outlives pytest's own hook.
    ours = {"plain": PLAIN, "alone": ALONE}.get(mode, [])
    words = ["-ppytest_adbgate", "-q", "--no-header", *ours, *args]
    status = int(pytest.main(words, plugins=[Supervision(parent.emit, lab)]))
    if mode == "plain":
        sys.stderr.flush()
        os._exit(status)  # No code of the user's ran, so nothing needs the interpreter's slow exit.
    return status


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        sys.exit(main(*sys.argv[1:]))
    sys.exit(1)
