"""From a profile to a served fake, and the library's way to it over a real socket."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from adbgate.adb.address import Server, Target
from adbgate.adb.frames import ShellStream
from adbgate.adb.live import AdbTransport
from adbgate.device import Device
from adbgate.lab.opening import open_device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding
from adbgate.model.record import CheckResult, Record, RunOptions
from adbgate.model.waivers import Waivers
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.run.collector import ResultCollector
from adbgate.session.check_run import Check, CheckRun
from adbgate.session.events import Setup
from adbgate.session.probe import Probe
from adbgate.session.shared_answers import SharedAnswers
from adbgate.spec.judging import SpecCheck, run_table
from adbgate.spec.kind import Kind
from adbgate.spec.only_if import read_condition
from adbgate_fake import FakeServer, Fault, profile_from

BREAKAGES = {
    "error": Cause.QUERY_FAILED,
    "drop": Cause.QUERY_FAILED,
    "garbled": Cause.QUERY_FAILED,
    "hang": Cause.TIMED_OUT,
}
"""The ways for `Bench.break_query` to break one, and the cause that each must end in."""


def broken(pattern: str, how: str) -> Fault:
    """The fault for one of the BREAKAGES."""
    garbled = {"kind": "error", "status": 0, "stdout": "\x00?!\n", "stderr": ""}
    return Fault.model_validate({"command": pattern, **(garbled if how == "garbled" else {"kind": how})})


def device_with(monitored: MonitoredDevice, probe: Probe) -> Device:
    device = Device(monitored)
    device.probe = probe
    return device


def device_on(probe: Probe) -> Device:
    """For a test of a call that only reads, and so needs no first look."""
    return device_with(SimpleNamespace(session=probe.session), probe)


def opened_device(bench: "Bench") -> Device:
    """As a Python test gets it: after the first look."""
    return Device(bench.open())


def check_of(kind: type[Kind], table: dict[str, Any]) -> SpecCheck:
    """One table of a spec, with its `only_if`."""
    made = kind.model_validate({key: value for key, value in table.items() if key != "only_if"})
    condition = read_condition(table["only_if"], {}, Path()) if "only_if" in table else None
    return SpecCheck(made.subject(), made, condition=condition)


def line_of(check: SpecCheck, monitored: MonitoredDevice, check_id: str = "") -> CheckResult:
    """The result of one table of a spec, from the two calls that its pytest item makes."""
    device, events = Device(monitored), []
    run = CheckRun(Check(check_id or check.name, check.name), [device.probe], events.append)
    run_table(check, device, run)
    run.finish()
    [result] = [event for event in events if isinstance(event, CheckResult)]
    return result


class TappedTransport(AdbTransport):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.before_send: Callable[[str], object] = lambda command: None
        self.hanging: list[str] = []
        self.deadlines: list[tuple[str, float]] = []

    def shell(self, command: str, stream: ShellStream, timeout: float) -> None:
        self.before_send(command)
        self.deadlines.append((command, timeout))
        # Only a query that is meant to hang gets a short deadline, so a busy host fails no other.
        hangs = any(re.search(pattern, command) for pattern in self.hanging)
        stream.batch = None if self.hanging else stream.batch
        super().shell(command, stream, 0.03 if hangs else timeout)


class Bench:
    """The server's first device, as `fake`, and a session on it that writes to `collector`."""

    def __init__(self, server: FakeServer, options: RunOptions) -> None:
        self.server = server
        self.fake = server.devices[0]
        self.target = Target(self.fake.serial, self.fake.serial, Server("127.0.0.1", server.port))
        self.collector = ResultCollector(Setup("fake", options, (self.target.name,), None))
        self.monitored = open_device(self.target, options, self.collector.add)
        self.session = self.monitored.session
        self.session.transport = self.transport = TappedTransport(self.target)
        self.session.waivers = Waivers(self.collector.add)

    def probe(self, *, shared: bool = False) -> Probe:
        """Pins the device as it is now. A shared probe asks each question once, as bundled checks do."""
        self.transport.pin(self.session.options.query_timeout, anew=True)
        return Probe(self.session, SharedAnswers() if shared else None)

    def device(self, *, shared: bool = False) -> Device:
        return device_with(self.monitored, self.probe(shared=shared))

    def open(self) -> MonitoredDevice:
        self.monitored.open()
        return self.monitored

    def judge(self, check: Callable[[Probe], Finding], *, shared: bool = True) -> CheckResult:
        """The result of a function of a probe, run as a table that shares answers or that acts."""

        class Function(Kind):
            acts = not shared

            def subject(self):
                return "subject"

            def check(self, device):
                return check(device.probe)

        return self.check(Function)

    def check(self, kind: type[Kind], **table: Any) -> CheckResult:
        """The result of one table of a spec, on the device as it is now."""
        self.transport.pin(self.session.options.query_timeout, anew=True)
        self.session.answers.drop()
        return line_of(check_of(kind, table), self.monitored, "check")

    def break_query(self, pattern: str, how: str) -> None:
        """Breaks every later command that matches, in one of the BREAKAGES."""
        if how == "hang":
            self.transport.hanging.append(pattern)
        self.fake.add_fault(broken(pattern, how))

    def add_fault(self, **fault: Any) -> None:
        self.fake.add_fault(Fault.model_validate(fault))

    def record(self) -> Record:
        return self.collector.close("run", "2026-03-01T12:00:00+00:00")

    def run_faults(self) -> list[CheckResult]:
        """The lines that concern the device and belong to no check."""
        return [check for check in self.record().checks if check.device and check.id.startswith("run:")]


@contextmanager
def served(profile: dict[str, Any] | None = None, *others: dict[str, Any], **options: Any) -> Iterator[Bench]:
    """Each profile lists what differs from `healthy`. The keywords are fields of RunOptions."""
    with FakeServer([profile_from(one) for one in (profile or {}, *others)]) as server:
        bench = Bench(server, RunOptions(**{"query_timeout": 10, **options}))
        try:
            yield bench
        finally:
            bench.monitored.close_log()
