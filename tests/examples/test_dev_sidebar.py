import pytest

from adbgate.spec.loading import load_spec
from support.runs import CHECKOUT, open_project
from support.specs_on_fakes import lines_of

EXAMPLE = CHECKOUT / "examples/dev-sidebar"
SPEC = EXAMPLE / "verify.toml"
BROKEN = {
    "switched-off": "property",
    "wrong-interface": "service",
    "call-throws": "sidebar answers",
    "app-not-privileged": "package",
    "permissive": "selinux",
    "panel-has-no-focus": "activity",
    "panel-is-empty": "ui",
    "no-layer": "layer",
    "denied": "denials",
    "anr": "stability",
}


def test_the_passing_fake_passes_with_a_screenshot_in_the_report(project):
    project.verify(str(SPEC), f"--fake-device={EXAMPLE}/fakes/passing.toml").ends("PASS")
    assert (
        '<img src="data:image/png;base64,iVBOR' in (project.path / "reports/latest/report.html").read_text()
    )


def test_each_check_has_a_broken_fake():
    assert len(BROKEN) == len(load_spec(SPEC).checks)
    assert {path.stem for path in (EXAMPLE / "fakes").iterdir()} == {"passing", "daemon-stays-dead", *BROKEN}


@pytest.mark.exhaustive
@pytest.mark.parametrize("fake", BROKEN)
def test_a_broken_fake_fails_its_own_check_only(fake, clock):
    (line,) = [line for line in lines_of(SPEC, EXAMPLE / f"fakes/{fake}.toml") if line.status != "PASS"]
    assert line.status == "FAIL"
    assert line.subject.lower().startswith(BROKEN[fake])


@pytest.mark.parametrize("scenario", ["scenario.toml", "test_scenario.py"])
def test_the_scenario_passes_and_leaves_the_device_as_it_was(scenario, tmp_path):
    with open_project(tmp_path, {"extends": str(EXAMPLE / "fakes/passing.toml")}) as project:
        device = project.device
        pid, packages = device.processes["sidebard"].pid, set(device.packages)
        project.verify(str(EXAMPLE / scenario), f"--serial={device.serial}").ends("PASS")
        assert device.processes["sidebard"].pid != pid
        assert set(device.packages) == packages
        assert not device.properties.get("persist.sidebar.cards")
        assert "secure.sidebar_card" not in device.settings


def test_the_python_scenario_fails_when_the_daemon_stays_dead(project):
    fake = f"--fake-device={EXAMPLE}/fakes/daemon-stays-dead.toml"
    assert (
        "'stopped' == 'running'"
        in project.verify(str(EXAMPLE / "test_scenario.py"), fake).ends("FAIL").stdout
    )
