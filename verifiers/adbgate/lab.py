"""The devices of one run, asked side by side."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial

from adbgate.adb.address import Target
from adbgate.background import in_background
from adbgate.ledger import Note
from adbgate.record import RunOptions
from adbgate.session import Line, Session
from adbgate.text import visible
from adbgate.waivers import Waivers
from adbgate.watch import Question, Watch


def adb_line(target: Target) -> Line:
    from adbgate.adb.transport import Transport

    return Transport(target)


class Lab:
    def __init__(self, targets: Sequence[Target], options: RunOptions, note: Note) -> None:
        self.names = [target.name for target in targets]
        self.waivers = Waivers(note)
        self._make: dict[str, Callable[[], Watch]] = {
            target.name: partial(_watch, target, options, note) for target in targets
        }
        self._opened: dict[str, tuple[Watch, Future[None]]] = {}

    def open(self, names: Sequence[str], ahead: Sequence[Question] = ()) -> None:
        """Starts on these devices, if it has not yet, and returns at once."""
        for name in names:
            if name not in self._opened:
                watch = self._make[name]()
                watch.session.waivers = self.waivers
                self._opened[name] = watch, in_background(partial(watch.open, ahead))

    def reached(self, name: str) -> Watch:
        """As `ready`, without progress: for other threads."""
        watch, opening = self._opened[name]
        opening.result()
        return watch

    def ready(self, name: str) -> Watch:
        """Waits until the device has been reached or given up on."""
        watch, opening = self._opened[name]
        told = ""
        while not wait([opening], timeout=0.2).done:
            if watch.waiting_for not in (told, ""):
                told = watch.waiting_for
                print(visible(f"adbgate: {name}: waiting for {told}"), file=sys.stderr, flush=True)
        opening.result()
        return watch

    def close(self) -> None:
        for closing in [in_background(self.ready(name).close) for name in self._opened]:
            closing.result()


def _watch(target: Target, options: RunOptions, note: Note) -> Watch:
    return Watch(Session(target, adb_line(target), options, note), note)
