"""No cut, reset or stall ends in a hang, a stray exception or a PASS. `-s` prints the counts."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import partial

import pytest

from adbgate.device import Device
from adbgate.finding import Finding
from adbgate.queries.clock import BOOT_ID
from adbgate.queries.crashes import CRASHES
from adbgate.suites import BUNDLED, test_sidebar
from adbgate.suites.ahead import questions_for
from adbgate_fake import FakeServer, profile_from
from faults.proxy import Break, Proxy, Trap
from faults.sweep import PIN, sweep
from runs import Project

SMALL = {"stock_services": 3, "stock_packages": 3}
DEVICES = {
    "healthy": ("PASS", 13),
    "java-crash": ("FAIL", 2),
    "service-missing": ("FAIL", 1),
    "package-disabled": ("INCOMPLETE", 1),
    "restarted": ("FAIL", 1),
}


def concluded(test: Callable[..., None], device: Device) -> Finding:
    findings: list[Finding] = []
    test(device, findings.append)
    return findings[0]


FIVE = {name: partial(concluded, test) for name, test in vars(test_sidebar).items() if name[:5] == "test_"}


def test_no_fault_in_any_connection_passes():
    assert len(FIVE) == 5
    total = Counter()
    for seed, (name, (result, samples)) in enumerate(DEVICES.items()):
        ahead = questions_for([BUNDLED["sidebar"].path])
        swept = sweep(FIVE, {"extends": name, **SMALL}, ahead=ahead, samples=samples, seed=seed)
        assert swept.result == result
        assert {(PIN, 0), (BOOT_ID.command, 1), (CRASHES.command, 1)} <= {*swept.steps}
        print(f"\n{name}: {swept.faults.total()} faults in {len(swept.steps) + 1} connections", end="")
        total += swept.faults
    print(f"\n{total.total()} faults: {dict(total)}")
    assert total.total() >= 2000


@pytest.mark.parametrize(
    "fault",
    [
        Break("cut", 8, CRASHES.command, skip=1),
        Break("reset", 20, "service list"),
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
