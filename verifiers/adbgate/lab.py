"""The devices of one run, asked side by side."""

import resource
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial

from adbgate.adb.address import Target
from adbgate.background import in_background
from adbgate.entries import Note
from adbgate.record import RunOptions
from adbgate.session import Line, Session
from adbgate.text import visible
from adbgate.waivers import Waivers
from adbgate.watch import Question, Watch

SOCKETS_PER_DEVICE = 64


def adb_line(target: Target) -> Line:
    from adbgate.adb.transport import Transport

    return Transport(target)


class Lab:
    def __init__(
        self,
        targets: Sequence[Target],
        options: RunOptions,
        note: Note,
        line_to: Callable[[Target], Line] = adb_line,
    ) -> None:
        self.targets = {target.name: target for target in targets}
        self.names = list(self.targets)
        self.waivers = Waivers(note)
        self._options = options
        self._note = note
        self._line_to = line_to
        self._opened: dict[str, tuple[Watch, Future[None]]] = {}
        self._boots: dict[str, str] = {}
        _allow_open_files(256 + SOCKETS_PER_DEVICE * len(targets))

    def open(self, names: Sequence[str], ahead: Sequence[Question] = ()) -> None:
        """Starts on these devices, if it has not yet, and returns at once."""
        for name in names:
            if name not in self._opened:
                target = self.targets[name]
                session = Session(target, self._line_to(target), self._options, self._note)
                session.waivers = self.waivers
                watch = Watch(session, self._note)
                self._opened[name] = watch, in_background(partial(watch.open, ahead, self._boots))

    def reached(self, name: str) -> Watch:
        """Waits until the device has been reached or given up on."""
        watch, opening = self._opened[name]
        opening.result()
        return watch

    def ready(self, name: str) -> Watch:
        """As `reached`, and says meanwhile what --wait is waiting for."""
        watch, opening = self._opened[name]
        told = ""
        while not wait([opening], timeout=0.2).done:
            if watch.waiting_for not in (told, ""):
                told = watch.waiting_for
                print(visible(f"adbgate: {name}: waiting for {told}"), file=sys.stderr, flush=True)
        return self.reached(name)

    def close(self) -> None:
        for closing in [in_background(self.ready(name).close) for name in self._opened]:
            closing.result()


def _allow_open_files(wanted: int) -> None:
    """The usual soft limit, 256 on macOS and 1,024 on Linux, is too low for a fleet's queries."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
