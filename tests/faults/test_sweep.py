"""No cut, reset or stall ends in a hang, a stray exception or a PASS. `-s` prints the counts."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from adbgate.android.clock import BOOT_ID
from adbgate.android.crashes.buffer import CRASHES
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.errors import QueryFailed
from adbgate.model.record import Record, Result, RunOptions, Status, Suite
from adbgate.model.verdict import decide
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.run.bundled import BUNDLED
from adbgate.run.collector import ResultCollector
from adbgate.session.check_run import finding_of, result_of
from adbgate.session.events import Finished, Plan, Setup
from adbgate.session.probe import Probe
from adbgate.session.session import Session
from adbgate.suites import test_sidebar
from adbgate.suites.ahead import queries_of
from adbgate_fake import FakeServer, profile_from
from faults.proxy import Break, Proxy, Trap
from faults.sweep import PIN, Route, Step, sweep
from support.fakes import device_with
from support.five_checks import conclusion
from support.runs import PATIENCE, Project

SMALL = {"stock_services": 3, "stock_packages": 3}
DEVICES = {
    "healthy": ("PASS", 13, 800),
    "java-crash": ("FAIL", 2, 340),
    "service-missing": ("FAIL", 1, 280),
    "package-disabled": ("INCOMPLETE", 1, 300),
    "restarted": ("FAIL", 1, 280),
}
"""The result with no fault, the offsets sampled in each connection, and the fewest faults: 2,000 in all."""


FIVE = {name: partial(conclusion, test) for name, test in vars(test_sidebar).items() if name[:5] == "test_"}
AHEAD = queries_of([BUNDLED["sidebar"].path])


def run_five(route: Route) -> Record:
    options = RunOptions(query_timeout=PATIENCE)
    collector = ResultCollector(Setup("fake", options, (route.target.name,), None))
    collector.add(Plan(replace(Suite(), required=[*FIVE], own=[*FIVE]), {}))
    monitored = MonitoredDevice(Session(route.target, route, options, collector.add), collector.add)
    monitored.fetch_ahead(AHEAD)
    monitored.open()
    for name, check in FIVE.items() if monitored.reachable else ():
        probe = Probe(monitored.session, monitored.session.answers.opening)
        try:
            finding = check(device_with(monitored, probe))
        except QueryFailed as error:
            finding = finding_of(error)
        collector.add(result_of(probe, finding, name, name))
    monitored.close()
    collector.add(Finished(0))
    return collector.close("run", "2026-03-01T12:00:00+00:00")


def judge_five(record: Record, clean: Record, step: Step) -> None:
    assert decide(record).result is Result.FAIL, record.checks
    assert any(line.cause in LAB_CAUSES for line in record.checks) or decide(clean).failed, record.checks
    broken = [command for command in record.commands if command.error]
    assert [command.command in step[0] for command in broken] == ([] if step[0] == PIN else [True]), broken
    may_pass = {line.id for line in clean.checks if line.status is Status.PASS}
    for line in record.checks:
        if line.status is Status.PASS:
            assert line.id in may_pass, f"the fault made a PASS: {line}"
            assert not any(command.id in line.commands for command in broken), f"half an answer: {line}"


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", DEVICES)
def test_no_fault_in_any_connection_passes(name):
    result, samples, at_least = DEVICES[name]
    swept = sweep(
        run_five, judge_five, {"extends": name, **SMALL}, samples=samples, seed=[*DEVICES].index(name)
    )
    assert (len(FIVE), decide(swept.clean).result) == (5, result)
    assert {(PIN, 0), (BOOT_ID.command, 1)} <= {*swept.steps}
    assert sum(CRASHES.command in command for command, _ in swept.steps) == 2
    print(f"\n{name}: {swept.faults.total()} faults in {len(swept.steps) + 1} connections", end="")
    assert swept.faults.total() >= at_least


@pytest.mark.parametrize(
    "fault",
    [
        Break("cut", 8, CRASHES.command, skip=1),
        Break("reset", 20, "service check sidebar"),
        Break("stall", 6, ":features"),
    ],
    ids=lambda fault: fault.kind,
)
def test_a_whole_run_fails(tmp_path, fault):
    with (
        FakeServer([profile_from(SMALL)]) as server,
        Proxy(server.port) as proxy,
        closing(Project(tmp_path, server)) as project,
    ):
        proxy.trap = Trap(fault)
        patience = ["--query-timeout=2"] * (fault.kind == "stall")
        project.verify(*patience, env={"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{proxy.port}"}).ends("FAIL")
        assert proxy.trap.sprung
        assert project.reported() == "FAIL"
