import re

import pytest

from support.runs import ADBGATE, open_project, sampled

pytestmark = pytest.mark.usefixtures("clock")

RELEASES = [12, "12L", 13, "14 QPR1", "14 QPR3", 15, 16, "16 QPR2", 17]
DEVICES = [
    ("healthy", None),
    *((name, one) for name in ("stock-cuttlefish", "stock-phone") for one in RELEASES),
]


@pytest.mark.parametrize("case", sampled(DEVICES, ("stock-phone", 17)))
def test_it_passes_and_leaves_the_device_as_it_was(tmp_path, case):
    name, release = case
    with open_project(tmp_path, {"extends": name} | ({"android": release} if release else {})) as project:
        device = project.device
        before = dict(device.files), dict(device.packages), dict(device.settings), device.root
        project.verify("selftest").ends("PASS")
        assert (dict(device.files), dict(device.packages), dict(device.settings), device.root) == before
        assert device.steps[-1] == "reboot"
        project.write({"next.toml": '[[stability]]\nsources = ["anr", "dropbox"]'})
        project.verify("next.toml").ends("PASS")


def test_it_reboots_after_a_failed_check(tmp_path):
    with open_project(tmp_path, {"commands": [{"matches": "^log "}]}) as project:
        project.verify("selftest", "--tags=native").ends("FAIL").shows(
            "FAIL  planted log line is missed by log"
        )
        assert project.device.steps[-1] == "reboot"
        page = (project.path / "reports/latest/report.html").read_text("utf-8")
        assert ("Points at adbgate" in page, "Points at the build" in page) == (True, False)
        project.verify().ends("PASS")


@pytest.mark.exhaustive
def test_it_lifts_the_audit_limit_and_puts_it_back(project):
    run = project.verify("selftest", "--tags=native", "--fake-device=stock-phone").ends("PASS")
    assert re.search("changed: set_property persist.logd.audit.rate .*: put back", run.stdout)


def test_it_says_what_it_will_do_before_it_reaches_the_device(project):
    run = project.verify("selftest", "--fake-device=offline").ends("FAIL")
    assert "selftest will now" in run.stderr
    assert "selftest" not in project.verify().stderr


@pytest.mark.exhaustive
def test_a_replay_and_the_gate_agree_with_it(project):
    project.verify("selftest", "--record=run.json").ends("PASS")
    project.run(*ADBGATE, "gate", "reports/latest", "--suite=selftest").ends("PASS")
    assert "selftest will" not in project.verify("selftest", "--replay=run.json").ends("PASS").stderr


@pytest.mark.exhaustive
def test_beside_another_suite_earlier_crashes_count(project):
    project.verify("selftest", "sidebar", "--fake-device=java-crash").ends("FAIL").shows("FAIL  crash buffer")
