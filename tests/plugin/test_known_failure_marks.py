import re

import pytest

from adbgate_fake import LogRecord
from support.runs import ADBGATE, open_project, sampled

HEAD = """
import datetime
import pytest

def known(text="no lights", expires="2099-01-01"):
    return pytest.mark.known_failure(fails_with=text, reason="b/1", expires=expires)

def test_up(device):
    assert device.service("sidebar")
"""
LIGHTS = """
def test_lights(device):
    assert device.service("lights"), "no lights"
"""
NO_TARGET = {"ANDROID_SERIAL": None}


def statuses(project):
    checks = project.evidence()["checks"]
    return {one["id"].partition("::")[2]: one["status"] for one in checks if "test_a.py" in one["id"]}


def test_a_mark_is_a_waiver_in_the_run_the_reports_and_the_gate(project):
    project.write({"test_a.py": f"{HEAD}@known(){LIGHTS}"})
    run = (
        project.pytest("test_a.py", "--strict-markers", "-x")
        .ends("PASS")
        .shows("KNOWN  test_a.py::test_lights")
    )
    assert "1 xfailed" in run.stdout
    assert project.reported() == "PASS"
    (waiver,) = project.evidence()["waivers"]
    assert (waiver["reason"], waiver["covered"]) == ("b/1", ["test_a.py::test_lights"])
    gate = (*ADBGATE, "gate", "reports/latest", "--suite=test_a.py")
    project.run(*gate).ends("INCOMPLETE").shows("SKIP  the run was weakened by a known failure")
    project.run(*gate, "--accept=known-failures").ends("PASS")


def test_a_mark_covers_its_own_test_and_its_own_text(project):
    tests = """
@pytest.mark.parametrize("name", [pytest.param("a", marks=known()), "b"])
def test_one(device, name):
    assert device.service(name), "no lights"

@known(expires=datetime.date(2099, 1, 1))
class TestPanel:
    @pytest.mark.parametrize("text", ["no lights", "no sound"], ids=["a", "b"])
    def test_each(self, device, text):
        assert device.service("a"), text
    def test_mended(self, device):
        assert device.service("sidebar")
    def test_skipped(self, device):
        pytest.skip("no lights")
    def test_error(self, device):
        raise KeyError("no lights")
    @known("no sound")
    def test_stacked(self, device):
        lacking = [f"no {name}" for name in ("lights", "sound") if not device.service(name)]
        assert not lacking
    @pytest.mark.xfail
    def test_xfail(self, device):
        assert device.service("a"), "no lights"

@known(expires="2020-01-01")
def test_expired(device):
    assert device.service("a"), "no lights"

def test_in_its_body(device, request):
    request.applymarker(known())
    assert device.service("a"), "no lights"

def test_bad_in_its_body(device, request):
    request.applymarker(known(expires="soon"))
    assert device.service("sidebar")

def test_marked_first(device, request):
    request.applymarker(known())
    assert not device.log("lights", tag="Panel")

def test_marked_late(device, request):
    lines = device.log("lights", tag="Panel")
    request.applymarker(known())
    assert not lines
"""
    project.device.log(LogRecord(buffer="main", tag="Panel", message="has no lights"))
    project.write({"test_a.py": HEAD + tests})
    run = project.verify("test_a.py").ends("FAIL")
    assert statuses(project) == {
        "test_up": "PASS",
        "test_one[a]": "KNOWN",
        "test_one[b]": "FAIL",
        "TestPanel::test_each[a]": "KNOWN",
        "TestPanel::test_each[b]": "FAIL",
        "TestPanel::test_mended": "PASS",
        "TestPanel::test_skipped": "SKIP",
        "TestPanel::test_error": "FAIL",
        "TestPanel::test_stacked": "KNOWN",
        "TestPanel::test_xfail": "KNOWN",
        "test_expired": "FAIL",
        "test_in_its_body": "KNOWN",
        "test_bad_in_its_body": "FAIL",
        "test_marked_first": "KNOWN",
        "test_marked_late": "FAIL",
    }
    for said in "so take the mark off it", "EXPIRED", "expires: should be a day", "mark it first":
        assert said in run.stdout


BAD = {
    "": "takes three keywords",
    '("no lights", "b/1", "2099-01-01")': "takes three keywords",
    '(fails_with="a", reason="b")': "expires: is required",
    '(fails_with=" ", reason="b", expires="2099-01-01")': "fails_with: ' ' is not one line of text",
    '(fails_with=["a"], reason="b", expires="2099-01-01")': "fails_with: should be text",
    '(fail_with="a", reason="b", expires="2099-01-01")': "did you mean 'fails_with'?",
    '(fails_with="a", reason="b", expires="2099-01-01", strict=True)': "strict: unknown key",
    '(fails_with="a", reason="b", expires="01/02/2099")': "expires: should be a day",
    '(fails_with="a", reason="b", expires=2099-1-1)': "expires: should be a day",
    '(fails_with="a", reason="b", expires=datetime.datetime(2099, 1, 1))': "expires: should be a day",
}


@pytest.mark.parametrize("arguments", sampled(BAD, '(fails_with="a", reason="b")'))
def test_a_bad_mark_is_refused_before_the_device_is_asked(project, arguments):
    project.write({"test_a.py": f"{HEAD}@pytest.mark.known_failure{arguments}{LIGHTS}"})
    run = project.verify("test_a.py").refused(BAD[arguments])
    assert "test_a.py:10: pytest.mark.known_failure" in run.stderr
    assert not project.device.round_trips


@pytest.mark.exhaustive
def test_a_baseline_check_cannot_be_marked(project):
    copy = '@known()\n@pytest.mark.adbgate("crash buffer", baseline=True)'
    project.write({"test_a.py": HEAD + copy + LIGHTS})
    project.verify("test_a.py").refused("cannot be on the baseline check crash buffer")


@pytest.mark.exhaustive
def test_a_run_that_is_left_alone_knows_the_mark_and_ignores_it(project):
    project.write({"test_a.py": "import pytest\n@pytest.mark.known_failure\ndef test_unit(): pass"})
    run = project.pytest("test_a.py", "--strict-markers", env=NO_TARGET)
    assert (run.status, "RESULT" in run.stdout) == (0, False)


@pytest.mark.exhaustive
@pytest.mark.parametrize("options", [(), ("-pxdist", "-n2"), ("--repeat=2",)])
@pytest.mark.parametrize("is_for_all", [True, False])
def test_a_mark_holds_on_the_devices_whose_test_has_it(tmp_path, options, is_for_all):
    with open_project(tmp_path, {}, {}) as project:
        fixture = f"""
@pytest.fixture(autouse=True)
def mark(device, request):
    if request.function is test_lights and ({is_for_all} or device.serial == {project.device.serial!r}):
        request.applymarker(known())
"""
        project.write({"test_a.py": HEAD + fixture + LIGHTS})
        run = project.verify("test_a.py", project.all_serials, *options).ends(
            "PASS" if is_for_all else "FAIL"
        )
        assert len(re.findall("^KNOWN", run.stdout, re.MULTILINE)) == 1 + is_for_all
        assert len(project.evidence()["waivers"]) == 1


@pytest.mark.exhaustive
def test_workers_refuse_a_bad_mark_too(project):
    project.write({"test_a.py": f"{HEAD}@known(expires='soon'){LIGHTS}"})
    project.verify("test_a.py", "-pxdist", "-n2").refused("expires: should be a day")
