import pytest

from support.runs import CHECKOUT
from support.specs_on_fakes import lines_of

EXAMPLE = CHECKOUT / "examples/vendor-hal"
SPEC = EXAMPLE / "verify.toml"
BROKEN = {
    "not-in-manifest": ("HAL", "did not find vendor.acme.panel.IPanel/default in the VINTF manifest"),
    "missing-library": ("HAL", "the library libpanel.so is not installed"),
    "missing-symbol": ("process", "no library has the symbol panel_open"),
    "no-transition": ("init service", "no SELinux domain transition"),
    "no-service-context": ("HAL", "has no entry in service_contexts"),
    "keeps-restarting": ("init service", "init keeps restarting vendor.panel: it has ended 4 times"),
    "wrong-module-version": ("kernel module", "built against another version"),
    "overlay-refused": ("overlay", "idmap refused it"),
    "denied": ("denials", "allow hal_panel_default persist_file:file read;"),
    "rule-too-wide": ("access of untrusted_app", "allowed, but should not be"),
}


def test_it_is_short_and_passes(project):
    assert len(SPEC.read_text().splitlines()) < 50
    assert {path.stem for path in (EXAMPLE / "fakes").iterdir()} == {"passing", *BROKEN}
    project.verify(str(SPEC), f"--fake-device={EXAMPLE}/fakes/passing.toml").ends("PASS")


@pytest.mark.exhaustive
@pytest.mark.parametrize("fake", BROKEN)
def test_a_broken_fake_fails_with_its_cause(fake):
    subject, cause = BROKEN[fake]
    (line,) = [
        one for one in lines_of(SPEC, EXAMPLE / f"fakes/{fake}.toml") if one.subject.startswith(subject)
    ]
    assert line.status == "FAIL"
    assert cause in "\n".join([line.message, *line.diagnosis])
