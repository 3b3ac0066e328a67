"""One line on a terminal that shows how far a fleet's run has come."""

import shutil
from typing import TextIO

from adbgate._util.clock import now
from adbgate._util.console import write
from adbgate._util.text import visible
from adbgate.model.record import Check, DeviceRecord, Status
from adbgate.session.events import Event, Plan, Setup

CLEAR = "\r\x1b[K"
REDRAW_SECONDS = 0.1


class Progress:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._devices: tuple[str, ...] = ()
        self._required = 0
        self._answered: set[str] = set()
        self._done: set[tuple[str, str]] = set()
        self._failing: set[str] = set()
        self._drawn_at = 0.0

    def add(self, event: Event) -> None:
        match event:
            case Setup():
                self._devices = event.devices
            case Plan():
                self._required = len(event.suite.required)
            case DeviceRecord() if event.answered:
                self._answered.add(event.name)
            case Check():
                self._done |= set() if event.id.startswith("run:") else {(event.device, event.id)}
                self._failing |= {event.device} if event.status is Status.FAIL else set()

    def draw(self) -> None:
        if len(self._devices) < 2 or not self._stream.isatty() or now() - self._drawn_at < REDRAW_SECONDS:
            return
        self._drawn_at = now()
        total = len(self._devices)
        line = f"{len(self._answered)}/{total} devices answered"
        line += f", {len(self._done)}/{total * self._required} checks"
        line += f", {len(self._failing)} failing" * bool(self._failing)
        silent = [name for name in self._devices if name not in self._answered | self._failing]
        line += f"; waiting for {', '.join(silent[:3])}" * bool(silent)
        write(self._stream, CLEAR + visible(line)[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        if self._drawn_at:
            write(self._stream, CLEAR)
