"""The devices of one run, asked side by side."""

import resource
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial

from adbgate._util.background import in_background
from adbgate._util.text import visible
from adbgate.adb.address import Target
from adbgate.model.record import RunOptions
from adbgate.model.waivers import Waivers
from adbgate.monitors.monitored_device import MonitoredDevice, Question
from adbgate.session.events import Emit
from adbgate.session.session import Session, Transport

SOCKETS_PER_DEVICE = 64


def adb_line(target: Target) -> Transport:
    from adbgate.adb.transport import AdbTransport

    return AdbTransport(target)


class Lab:
    def __init__(
        self,
        targets: Sequence[Target],
        options: RunOptions,
        emit: Emit,
        line_to: Callable[[Target], Transport] = adb_line,
    ) -> None:
        self.targets = {target.name: target for target in targets}
        self.names = list(self.targets)
        self.waivers = Waivers(emit)
        self._options = options
        self._emit = emit
        self._line_to = line_to
        self._opened: dict[str, tuple[MonitoredDevice, Future[None]]] = {}
        self._boots: dict[str, str] = {}
        _allow_open_files(256 + SOCKETS_PER_DEVICE * len(targets))

    def open(self, names: Sequence[str], ahead: Sequence[Question] = ()) -> None:
        """Starts on these devices, if it has not yet, and returns at once."""
        for name in names:
            if name not in self._opened:
                target = self.targets[name]
                session = Session(target, self._line_to(target), self._options, self._emit)
                session.waivers = self.waivers
                monitored = MonitoredDevice(session, self._emit)
                self._opened[name] = monitored, in_background(partial(monitored.open, ahead, self._boots))

    def reached(self, name: str) -> MonitoredDevice:
        """Waits until the device has been reached or given up on."""
        monitored, opening = self._opened[name]
        opening.result()
        return monitored

    def ready(self, name: str) -> MonitoredDevice:
        """As `reached`, and says meanwhile what --wait is waiting for."""
        monitored, opening = self._opened[name]
        told = ""
        while not wait([opening], timeout=0.2).done:
            if monitored.waiting_for not in (told, ""):
                told = monitored.waiting_for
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
