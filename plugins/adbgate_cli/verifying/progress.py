"""One line on a terminal that shows how far a fleet's run has come."""

import shutil
from typing import TextIO

from adbgate._util.clock import now
from adbgate._util.console import write
from adbgate._util.text import visible
from adbgate.model.record import CheckResult, DeviceRecord, Status
from adbgate.session.events import Debugging, Event, Plan, Setup

CLEAR = "\r\x1b[K"
REDRAW_SECONDS = 0.1


class Progress:
    """Counts the devices that have answered and the checks that are done."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._devices: tuple[str, ...] = ()
        self._required: set[str] = set()
        self._answered: set[str] = set()
        self._done: set[tuple[str, str]] = set()
        self._failing: set[str] = set()
        self._drawn_at = 0.0

    def show(self, event: Event | None) -> None:
        """Count an event, and redraw the line now and then."""
        match event:
            case Setup():
                # A soak has lines of its own.
                self._devices = () if event.options.soaks else event.devices
            case Debugging():
                self._devices = ()  # The line would be drawn over the prompt.
            case Plan():
                self._required = set(event.suite.required)
            case DeviceRecord() if event.answered:
                self._answered.add(event.name)
            case CheckResult():
                if event.id in self._required:
                    self._done.add((event.device, event.id))
                if event.status is Status.FAIL:
                    self._failing.add(event.device)
        total = len(self._devices)
        if total < 2 or now() - self._drawn_at < REDRAW_SECONDS or not self._stream.isatty():
            return
        self._drawn_at = now()
        line = f"{len(self._answered)}/{total} devices answered"
        line += f", {len(self._done)}/{total * len(self._required)} checks"
        if self._failing:
            line += f", {len(self._failing)} failing"
        silent = [name for name in self._devices if name not in self._answered | self._failing]
        if silent:
            line += f"; waiting for {', '.join(silent[:3])}"
        write(self._stream, CLEAR + visible(line)[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        """Remove the line, if it was ever drawn."""
        if self._drawn_at:
            write(self._stream, CLEAR)
