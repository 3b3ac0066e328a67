"""Keeps one device in sight, from before the first check until after the last."""

import hashlib
import socket
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from adbgate.adb.identity import Identity
from adbgate.android.clock import BOOT_ID, BOOT_TIME, NOW
from adbgate.android.crashes.excused import ExcusedCrashes
from adbgate.android.identity import identity
from adbgate.android.logs.stream import CAUGHT_UP, DeviceLog
from adbgate.android.properties import BOOT_COMPLETED, PROPERTIES
from adbgate.android.root import set_root
from adbgate.android.window import Timeline
from adbgate.changes.account import ChangeAccount
from adbgate.changes.leftovers import Leftovers
from adbgate.changes.restoring import Restorer
from adbgate.model.cause import Cause
from adbgate.model.errors import ActionFailed, DeviceUnreachable, QueryFailed
from adbgate.model.finding import Finding, failed
from adbgate.model.record import SERIAL_HASH, SINCE_NOW, CheckResult, DeviceRecord, Status
from adbgate.monitors.boot import BootMonitor
from adbgate.monitors.crashes import CrashMonitor
from adbgate.monitors.monitor import Monitor
from adbgate.monitors.restarts import ExpectedRestarts, RestartMonitor, ServerState
from adbgate.monitors.waiting import wait_until_up
from adbgate.session.check_run import CHECK_ERRORS, finding_of, result_of
from adbgate.session.events import Emit, SecondName
from adbgate.session.probe import Probe
from adbgate.session.query import Question
from adbgate.session.session import Session
from adbgate.session.shared_answers import SharedAnswers

MONITORS: tuple[type[Monitor], ...] = (RestartMonitor, CrashMonitor)
"""Those that run inside the boot monitor. Each boot gets new ones."""

ROOT_SECONDS = 60
REBOOT_SECONDS = 240

BUILD_PROPERTIES = (
    "ro.product.name",
    "ro.product.model",
    "ro.product.device",
    "ro.build.id",
    "ro.build.type",
    "ro.build.version.release",
    "ro.build.version.sdk",
    "ro.build.version.incremental",
)

MOST_TRIPS = 5
TRIPS_AT_ONCE = 20
"""A look at one device ends soonest in several round trips side by side. A fleet is bound by the host."""


class MonitoredDevice:
    def __init__(self, session: Session, emit: Emit, devices: int = 1) -> None:
        """`devices` is how many the run has."""
        self.session = session
        self._trips = max(1, min(MOST_TRIPS, TRIPS_AT_ONCE // devices))
        self.reachable = False
        self.same_as = ""
        """The name under which this device is checked, when it turned out to have two."""
        self.waiting_for = ""
        self._emit = emit
        self._boot = BootMonitor()
        self._monitors: list[Monitor] = []
        self._pinned: Future[None] = Future()
        target = session.target
        self._record = DeviceRecord(
            name=target.name,
            serial=target.serial,
            server=str(target.server),
            host=socket.gethostname(),
            boot_ids=self._boot.boot_ids,
        )
        self._follows_log = False
        self._keeps_root = False
        self.changes = ChangeAccount(session, emit)
        self.restorer = Restorer(session, self.changes, self, emit)
        session.excuse = partial(session.state(ExcusedCrashes).excuse, session)
        self._update()

    def fetch_ahead(self, queries: Iterable[Question[Any]]) -> None:
        """Sends read-only queries that the next checks will ask, as soon as the boot id is known."""
        answers = self.session.answers.current
        self._pinned.add_done_callback(lambda _: answers.fetch_ahead(self.session, queries))

    def follow_log(self) -> None:
        """Opens the log stream in the background. Each later boot gets one at its first look."""
        if not self._follows_log:
            self._follows_log = True
            self.fetch_ahead([CAUGHT_UP, NOW])

    def wait_for_log(self) -> None:
        """No check may act before the stream is open. If it cannot be, the checks that read it say so."""
        probe = Probe(self.session, self.session.answers.opening)
        if self._follows_log and self.reachable and probe.can_ask(CAUGHT_UP):
            probe.ask_together(CAUGHT_UP, NOW)

    def open(self, other_name: Callable[[str], str] = lambda boot_id: "") -> None:
        """Pin the device and take the first look.

        `other_name` gives the name under which this very device is checked, if there is one.
        """
        # With answers of its own, so that those that are queued to be fetched ahead are not dropped.
        options, probe = self.session.options, Probe(self.session, SharedAnswers())
        if options.wait:
            wait_until_up(self.session, options.wait, partial(setattr, self, "waiting_for"), anew=True)
            self.waiting_for = ""
        try:
            self.session.transport.pin(options.query_timeout, anew=True)
            self._boot.start(probe)
            self.session.transport.remember(Identity(self.boot_id))
        except DeviceUnreachable as error:
            self._report_unreachable(error)
            return
        except QueryFailed as error:
            self._emit(result_of(probe, finding_of(error), "run:boot id", "boot id"))
        self.same_as = other_name(self.boot_id) if self.boot_id else ""
        if self.same_as:
            self._emit(SecondName(self._record.name, self.same_as))
        else:
            self.reachable = True
            Leftovers(self.session, self.changes, self._emit).settle()
            self._pinned.set_result(None)
            self._take_first_look()
        self._update()

    @property
    def boot_id(self) -> str | None:
        """The boot that the device should be in. None if it never gave one."""
        return self._boot.boot_ids[-1] if self._boot.boot_ids else None

    @property
    def answered_at_the_end(self) -> bool:
        return bool(self._record.closing_boot_id)

    def close(self) -> None:
        self.look_last()
        self.close_log()

    def look_last(self) -> None:
        self.session.answers.drop()
        self.session.transport.closing = True
        if self.reachable:
            self._record.closing_boot_id = self._take_closing_look()
            self._update()

    def look_again(self) -> bool:
        """A closing look after which the run may go on. Gives whether the device is in the same boot."""
        self.session.answers.drop()
        boot_id = self._take_closing_look()
        # One lost answer is a failure, but is not yet a lost device.
        with suppress(QueryFailed):
            boot_id = boot_id or Probe(self.session, counts=False).ask(BOOT_ID)
        return boot_id == self.boot_id

    def close_log(self) -> None:
        self.session.state(DeviceLog).close()

    @property
    def boots(self) -> int:
        return len(self._boot.boot_ids)

    def excuse_restart(self, before: ServerState, after: ServerState) -> None:
        for monitor in self._monitors:
            if isinstance(monitor, RestartMonitor):
                monitor.excuse(before, after)

    def set_root(self, probe: Probe, wanted: bool, timeout: float = ROOT_SECONDS) -> None:
        """Restart adbd with or without root. The device must come back in the same boot."""
        __tracebackhide__ = True
        with self.changes.making(probe, "root" if wanted else "unroot"):
            self._catch_up_with_the_log()
            set_root(probe, wanted, timeout)
            self._keeps_root = wanted
            with probe.aside():
                self._confirm_boot(probe)
            self._catch_up_with_the_log()

    def reboot(self, probe: Probe, timeout: float = REBOOT_SECONDS) -> None:
        """The old boot gets its closing look, and the new one the checks that the old one got first."""
        __tracebackhide__ = True
        with self.changes.making(probe, "reboot"):
            self._reboot(probe, timeout)

    def _confirm_boot(self, probe: Probe) -> None:
        if self.boot_id not in (boot_id := probe.ask(BOOT_ID), None):
            raise ActionFailed(f"the device came back in another boot, {boot_id}")

    def _note_identity(self, probe: Probe) -> None:
        """Record which device and build this boot is, and tell the transport."""
        values = probe.ask(PROPERTIES).values
        who = identity(values, self.boot_id)
        self.session.transport.remember(who)
        self._record.fingerprint = who.fingerprint or ""
        self._record.build = {name: values[name] for name in BUILD_PROPERTIES if name in values}
        if who.serial_number:
            self._record.build[SERIAL_HASH] = hashlib.sha256(who.serial_number.encode()).hexdigest()[:16]

    def _catch_up_with_the_log(self) -> None:
        """The stream ends with adbd. A look on each side of that keeps the gap short."""
        if self.session.state(DeviceLog).looks_in_this_boot():
            with suppress(QueryFailed):
                Probe(self.session, counts=False).ask(CAUGHT_UP)

    def _reboot(self, probe: Probe, timeout: float) -> None:
        fresh = replace(probe, shared=None)
        old_boot = self._take_closing_look() or fresh.ask(BOOT_ID)
        try:
            self.session.transport.reboot(self.session.options.query_timeout)
            with probe.listener.waiting(timeout):
                lacking = wait_until_up(self.session, timeout, lambda _: None, old_boot)
            if lacking:
                raise DeviceUnreachable(f"after {timeout:g} s, still waiting for {lacking}")
        except QueryFailed as error:
            self._emit(result_of(Probe(self.session), finding_of(error), "run:reboot", "reboot"))
            raise
        self._boot.start(fresh)
        self.session.state(DeviceLog).end_boot()
        self.session.state(ExpectedRestarts).in_this_boot = 0
        self.session.state(Timeline).rebooted = True
        if self._keeps_root:
            self._note_identity(fresh)
            set_root(fresh, True, ROOT_SECONDS)
            self._confirm_boot(fresh)
        self.session.answers.start_over()
        self._take_first_look()
        self.wait_for_log()
        self._update()
        for monitor in (kind() for kind in MONITORS):
            subject = f"after the reboot, {monitor.subject}"
            if line := self._look(monitor.baseline, self.session.answers.opening, subject, subject):
                self._emit(line)

    def _take_first_look(self) -> None:
        probe = Probe(self.session, self.session.answers.opening)
        monitors, self._monitors = [kind() for kind in MONITORS], []
        if self.session.options.since == SINCE_NOW:
            probe.ask_together(NOW)
        queries = [BOOT_COMPLETED, BOOT_TIME, *(query for one in monitors for query in one.queries(probe))]
        # The checks' own queries are under way meanwhile, so this look can take half as many trips.
        self.session.answers.opening.fetch_in_batches(self.session, queries, max(1, self._trips // 2))
        for monitor in monitors:
            # The baseline check reports the failure. The closing look then has nothing to compare with.
            with suppress(QueryFailed):
                monitor.start(probe)
                self._monitors.append(monitor)
        with suppress(QueryFailed):
            self._note_identity(probe)

    def _take_closing_look(self) -> str:
        """Reports whatever is new. Gives the boot id, read last, or "" if the look did not finish."""
        if not self._boot.boot_ids:
            return ""
        answers = SharedAnswers()
        probe = Probe(self.session, answers)
        queries = [query for monitor in self._monitors for query in monitor.queries(probe)]
        answers.fetch_in_batches(self.session, queries, self._trips)
        lines = [self._look(one.finish, answers, one.subject, "closing look") for one in self._monitors]
        # In another boot, what the others saw means nothing.
        if line := self._look(self._boot.finish, None, self._boot.subject, "closing look"):
            lines = [line]
        for line in filter(None, lines):
            self._emit(line)
        return self._boot.last_seen

    def _look(
        self,
        judge: Callable[[Probe], Finding | None],
        answers: SharedAnswers | None,
        subject: str,
        if_unanswered: str,
    ) -> CheckResult | None:
        """The line for what a monitor finds wrong, under another subject when a query fails."""
        probe = Probe(self.session, answers)
        try:
            finding = judge(probe)
        except CHECK_ERRORS as error:
            finding, subject = finding_of(error), if_unanswered
        if finding is None or finding.status is Status.PASS:
            return None
        return result_of(probe, finding, f"run:{subject}", subject)

    def _report_unreachable(self, error: DeviceUnreachable) -> None:
        target = self.session.target
        finding = failed(
            f"unreachable: {error.reason}",
            expected=f"one device with the serial {target.serial}, online and with shell_v2",
            seen="none",
            cause=Cause.UNREACHABLE,
        )
        check = result_of(Probe(self.session), finding, "run:unreachable", f"device {target.name}")
        check.repeat = target.adb_command("devices", "-l")
        check.details.append(
            "`adbgate doctor`, with the same --serial, says what is in the way and how to remove it"
        )
        self._emit(check)
        self._update()

    def _update(self) -> None:
        self._record.answered = self.session.answered
        self._emit(deepcopy(self._record))
