"""The devices of one run, asked side by side."""

import resource
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial

from adbgate._util.background import in_background
from adbgate._util.console import say
from adbgate.android.identity import first_on_the_same_device
from adbgate.android.properties import BOOT_COMPLETED
from adbgate.lab.opening import open_device
from adbgate.lab.options import Options
from adbgate.model.waivers import Waivers
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.events import Emit
from adbgate.session.recording.contents import RecordTo
from adbgate.session.session import Session

SOCKETS_PER_DEVICE = 64


class Lab:
    """Opens each of a run's devices once, and closes them all."""

    def __init__(self, options: Options, emit: Emit, worker: str = "") -> None:
        self._worker = worker
        self.targets = {target.name: target for target in options.targets}
        self.names = list(self.targets)
        self.waivers = Waivers(emit)
        self._options = options
        self._emit = emit
        self._opened: dict[str, tuple[MonitoredDevice, Future[None]]] = {}
        self._by_boot: dict[str, list[Session]] = defaultdict(list)
        """The sessions under which a device with this boot id is checked."""
        self._turns: dict[str, threading.Lock] = {}
        if options.record:
            emit(RecordTo(options.record, options.targets))
        _allow_open_files(256 + SOCKETS_PER_DEVICE * len(self.names))

    def open(self, name: str, *, follows_log: bool = False) -> MonitoredDevice:
        """Start to open this device in the background, unless that has begun, and return it.

        With `follows_log`, its log is followed, also while --wait waits for its boot.
        """
        if name not in self._opened:
            monitored = open_device(
                self.targets[name],
                self._options.run,
                self._emit,
                record=bool(self._options.record),
                replay=self._options.replay,
                asker=self._worker,
                devices=len(self.names),
            )
            monitored.session.waivers = self.waivers
            if follows_log:
                monitored.follow_log()
            other_name = partial(self._other_name, monitored.session)
            self._opened[name] = monitored, in_background(partial(monitored.open, other_name))
        elif follows_log:
            self._opened[name][0].follow_log()
        return self._opened[name][0]

    def ready(self, name: str) -> MonitoredDevice:
        """Return the device once it is reached or given up on. Say meanwhile what --wait is waiting for."""
        monitored, said = self.open(name), ""
        opening = self._opened[name][1]
        while not wait([opening], timeout=0.2).done:
            if monitored.waiting_for not in (said, ""):
                said = monitored.waiting_for
                say(f"adbgate: {name}: waiting for {said}", to=sys.stderr)
        opening.result()
        return monitored

    def put_values_back(self) -> None:
        """Put every device's values back, also in a run that was stopped and gets no closing look."""
        for work in [in_background(monitored.restorer.close) for monitored, _ in self._opened.values()]:
            work.result()

    def put_log_limits_back(self) -> None:
        """Put back the limits of every device's log. It comes last, as it may lose records."""
        loosened = (monitored for monitored, _ in self._opened.values() if monitored.log_limits)
        for work in [in_background(monitored.put_log_limits_back) for monitored in loosened]:
            work.result()

    def close(self, afterwards: Callable[[MonitoredDevice], None] = lambda _: None) -> None:
        """Take each device's closing look, then call `afterwards` on each, and then close the logs.

        `afterwards` waits for all closing looks, as it might slow one down.
        """
        for step in (MonitoredDevice.end_run, afterwards, MonitoredDevice.close_log):
            for work in [in_background(partial(step, self.ready(name))) for name in self._opened]:
                work.result()

    def _other_name(self, session: Session, boot_id: str) -> str:
        """Return the name under which this very device is checked, or "" if it is to be checked itself."""
        replay = self._options.replay
        if replay:
            # Which name got checked was a race, and only the winner has answers.
            is_checked = session.transport.can_answer(BOOT_COMPLETED.command)
            return "" if is_checked else replay.boots.get(boot_id, "")
        with self._turns.setdefault(boot_id, threading.Lock()):
            checked = self._by_boot[boot_id]
            same = first_on_the_same_device(session, checked)
            if same:
                return same.target.name
            checked.append(session)
        return ""


def _allow_open_files(wanted: int) -> None:
    """Raise the soft limit on open files. The usual 256 or 1,024 is too low for a fleet's queries."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
