import pytest

from adbgate.spec.loading import load_spec
from runs import CHECKOUT
from specs_on_fakes import lines_of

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
    assert {path.stem for path in (EXAMPLE / "fakes").iterdir()} == {"passing", *BROKEN}


@pytest.mark.parametrize("fake", BROKEN)
def test_a_broken_fake_fails_its_own_check_only(fake):
    (line,) = [line for line in lines_of(SPEC, EXAMPLE / f"fakes/{fake}.toml") if line.status != "PASS"]
    assert line.status == "FAIL"
    assert line.subject.lower().startswith(BROKEN[fake])
