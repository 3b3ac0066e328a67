"""Keeps one device in sight, from before the first check until after the last."""

import socket
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial

from adbgate._util.background import in_background
from adbgate.android.clock import BOOT_ID, BOOT_TIME
from adbgate.android.crashes.buffer import CRASHES
from adbgate.android.processes import pidof
from adbgate.android.properties import BOOT_COMPLETED, PROPERTIES
from adbgate.model.cause import Cause
from adbgate.model.errors import DeviceUnreachable, QueryFailed
from adbgate.model.finding import Finding, as_check, failed, query_failed
from adbgate.model.record import DeviceRecord, Status
from adbgate.monitors.closing import COMPARISONS, Comparison, rebooted, remember_start
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.monitors.restarts import system_server_stable
from adbgate.monitors.waiting import wait_until_up
from adbgate.session.events import Emit
from adbgate.session.probe import Probe, SharedAnswers
from adbgate.session.session import Session

Question = Callable[[Probe], object]

BUILD_PROPERTIES = (
    "ro.product.model",
    "ro.product.device",
    "ro.build.id",
    "ro.build.type",
    "ro.build.version.release",
    "ro.build.version.sdk",
    "ro.build.version.incremental",
)


class MonitoredDevice:
    def __init__(self, session: Session, emit: Emit) -> None:
        self.session = session
        self.reachable = False
        self.waiting_for = ""
        self._emit = emit
        self.opening = SharedAnswers()
        """The answers from before any check ran."""
        self.current = self.opening
        """The answers that checks which only look may share."""
        self.explaining = SharedAnswers()
        """The answers to queries that are made only for a diagnosis."""
        self.closing = False
        target = session.target
        self._record = DeviceRecord(
            name=target.name, serial=target.serial, server=str(target.server), host=socket.gethostname()
        )
        self._update()

    def forget_answers(self) -> None:
        """Something may have changed the device."""
        self.current, self.explaining = SharedAnswers(), SharedAnswers()

    def open(self, ahead: Sequence[Question] = (), boots: dict[str, str] | None = None) -> None:
        """Pins the device, reads the boot id, and only then sends the first checks' queries.

        `boots` tells which name has claimed each boot id: a device under a second name is left alone.
        """
        options, probe = self.session.options, Probe(self.session)
        if options.wait:
            wait_until_up(self.session, options.wait, partial(setattr, self, "waiting_for"))
            self.waiting_for = ""
        try:
            self.session.transport.pin(options.query_timeout)
            self._record.boot_ids.append(probe.ask(BOOT_ID))
        except DeviceUnreachable as error:
            self._report_unreachable(error)
            return
        except QueryFailed as error:
            self._report("boot id", query_failed(error), probe)
        name = self._record.name
        if boots is not None and any(boots.setdefault(boot, name) != name for boot in self._record.boot_ids):
            self._update()
            return
        self.reachable = True
        for question in ahead:
            in_background(partial(question, Probe(self.session, self.opening)))
        self._take_first_look()
        self._update()

    def close(self) -> None:
        self.closing = True
        if self.reachable:
            self._record.closing_boot_id = self._take_last_look()
            self._update()

    def reboot(self, probe: Probe, timeout: float) -> None:
        """The old boot gets its closing look, and the new one the checks that the old one got first."""
        fresh = replace(probe, shared=None)
        old_boot = self._take_last_look() or fresh.ask(BOOT_ID)
        try:
            self.session.transport.reboot(self.session.options.query_timeout)
            if lacking := wait_until_up(self.session, timeout, lambda _: None, old_boot):
                raise DeviceUnreachable(f"after {timeout:g} s, still waiting for {lacking}")
        except QueryFailed as error:
            self._report("reboot", query_failed(error), Probe(self.session))
            raise
        self._record.boot_ids.append(fresh.ask(BOOT_ID))
        self.opening = self.current = SharedAnswers()
        self._take_first_look()
        self._update()
        for subject, check in (("system_server", system_server_stable), ("crash buffer", crash_buffer_clean)):
            looked = Probe(self.session, self.opening)
            try:
                finding = check(looked)
            except QueryFailed as error:
                finding = query_failed(error)
            if finding.status is not Status.PASS:
                self._report(f"after the reboot, {subject}", finding, looked)

    def _take_first_look(self) -> None:
        probe = Probe(self.session, self.opening)
        probe.ask_together(BOOT_COMPLETED, PROPERTIES, CRASHES, pidof("system_server"), BOOT_TIME)
        remember_start(probe)
        with suppress(QueryFailed):  # The first check reports it.
            values = probe.ask(PROPERTIES).values
            self._record.fingerprint = values.get("ro.build.fingerprint", "")
            self._record.build = {name: values[name] for name in BUILD_PROPERTIES if name in values}

    def _take_last_look(self) -> str:
        """Reports whatever is new. Gives the boot id, read last, or "" if the look did not finish."""
        if not self._record.boot_ids:
            return ""
        answers = SharedAnswers()
        looks = [
            (
                subject,
                now := Probe(self.session, answers),
                in_background(partial(self._compare, compare, now)),
            )
            for subject, comparisons in COMPARISONS.items()
            for compare in comparisons
        ]
        wait([future for _, _, future in looks])
        probe, was = Probe(self.session), self._record.boot_ids[-1]
        try:
            boot_id = probe.ask(BOOT_ID)
        except QueryFailed as error:
            self._report_lost(error, probe, was)
            return ""
        if boot_id != was:
            self._report("device", rebooted(was, boot_id), probe)
            return boot_id
        for subject, now, future in looks:
            if now.failures:
                self._report("closing look", query_failed(now.failures[0]), now)
            elif finding := future.result():
                self._report(subject, finding, now)
        return boot_id

    def _compare(self, compare: Comparison, now: Probe) -> Finding | None:
        with suppress(QueryFailed):  # It is on record, and fails the run.
            return compare(Probe(self.session, self.opening), now)
        return None

    def _report_lost(self, error: QueryFailed, probe: Probe, was: str) -> None:
        """A reboot ends the transport, so only a new one can show that this is what happened."""
        if isinstance(error, DeviceUnreachable):
            with suppress(QueryFailed):
                self.session.transport.pin(self.session.options.query_timeout)
                explaining = Probe(self.session, counts=False)
                if (boot_id := explaining.ask(BOOT_ID)) != was:
                    self._report("device", rebooted(was, boot_id), explaining)
                    return
        self._report("closing look", query_failed(error), probe)

    def _report_unreachable(self, error: DeviceUnreachable) -> None:
        target = self.session.target
        finding = failed(
            f"unreachable: {error.reason}",
            expected=f"one device with the serial {target.serial}, online and with shell_v2",
            seen="none",
            cause=Cause.UNREACHABLE,
        )
        check = as_check(finding, Probe(self.session), "run:unreachable", f"device {target.name}")
        check.repeat = target.adb_command("devices", "-l")
        self._emit(check)
        self._update()

    def _report(self, subject: str, finding: Finding, probe: Probe) -> None:
        self._emit(as_check(finding, probe, f"run:{subject}", subject))

    def _update(self) -> None:
        self._record.answered = self.session.answered
        self._emit(deepcopy(self._record))
