"""A check's id is pytest's node id, runs that check when it is pasted back, and names it in a waiver."""

import shutil
from xml.etree import ElementTree

import pytest

from support.runs import ADBGATE, PART_PASSED, PYTEST, VERIFY, open_project, sampled

TEAM = {
    "pytest.ini": "",
    "checks/test_a.py": """
        import pytest
        @pytest.mark.parametrize("n", ["a", "a::b[c] d", "é/x", "@0"])
        def test_many(device, n): device.shell("true")
        def test_many_more(device): device.shell("true")
        class TestPanel:
            def test_opens(self, device): device.shell("true")
    """,
    "checks/base.toml": '[[property]]\nname = "sys.boot_completed"\nequals = "1"',
    "checks/verify.toml": """
        include = ["base.toml"]
        [[service]]
        name = "sidebar"
        [[service]]
        name = "sidebar"
        [[service]]
        name = "sidebar"
        id = "panel/up"
        [[service]]
        name = "sidebar"
        title = "a::b [c] /d.toml"
    """,
}
ODD_TEST, ODD_TABLE = "checks/test_a.py::test_many[a::b[c] d]", "checks/verify.toml::a::b [c] /d.toml"
OWN = [
    *("checks/test_a.py::test_many[a]", ODD_TEST, r"checks/test_a.py::test_many[\xe9/x]"),
    *("checks/test_a.py::test_many[@0]", "checks/test_a.py::test_many_more"),
    *("checks/test_a.py::TestPanel::test_opens", "checks/verify.toml::property sys.boot_completed"),
    *("checks/verify.toml::service sidebar", "checks/verify.toml::service sidebar #2"),
    *("checks/verify.toml::panel/up", ODD_TABLE),
]
BUNDLED = "adbgate/suites/test_sidebar.py::test_sidebar_service_is_registered"
SKIPS = (
    "import pytest\ndef test_up(device): device.shell('true')\ndef test_later(device): pytest.skip('later')"
)
WAIVER = '[[waiver]]\ncheck = "{}"\nreason = "later"\nexpires = 2099-01-01\n'


@pytest.fixture
def pair(tmp_path):
    with open_project(tmp_path, {}, {}) as project:
        project.write(TEAM)
        yield project


def ran(project, folder="reports/latest"):
    checks = project.evidence(folder)["checks"]
    return [check["id"] for check in checks if (check["role"], check["status"]) == ("own", "PASS")]


@pytest.mark.parametrize(
    "options", sampled(["", "--rootdir=checks", "-cpytest.ini", "-pxdist.plugin -n2"], "")
)
def test_ids_are_pytests_node_ids(pair, options):
    pair.verify("checks", *options.split()).ends("PASS")
    assert sorted(ran(pair)) == sorted(OWN)
    assert set(OWN) <= set(pair.pytest("checks", "--collect-only", "-q").lines)
    cases = ElementTree.parse(pair.path / "reports/latest/junit.xml").iter("testcase")
    assert ("checks/test_a.py", ODD_TEST) in [(case.get("classname"), case.get("name")) for case in cases]


@pytest.mark.parametrize("devices", sampled([1, 2], 2))
@pytest.mark.parametrize("command", sampled([VERIFY, PYTEST], VERIFY), ids=["verify", "pytest"])
@pytest.mark.parametrize("check_id", sampled([*OWN, BUNDLED], ODD_TEST))
def test_a_pasted_id_runs_that_check(pair, check_id, command, devices):
    pair.run(*command, "--partial", check_id, *[pair.all_serials] * (devices - 1)).ends(PART_PASSED)
    assert ran(pair) == [check_id] * devices


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ([f"{ODD_TEST}[fake-1]", f"{ODD_TABLE}[fake-0]"], [ODD_TEST, ODD_TABLE] * 2),
        (["checks/verify.toml::panel/up[@1]"], ["checks/verify.toml::panel/up"]),
        (["checks/test_a.py::test_many", "checks/test_a.py::TestPanel"], [*OWN[:4], OWN[5]] * 2),
        ([ODD_TEST, "checks"], OWN * 2),
        ([ODD_TEST, "-pxdist.plugin", "-n2"], [ODD_TEST] * 2),
    ],
)
def test_other_spellings_of_an_id(pair, words, wanted):
    pair.verify(*words, pair.all_serials)
    assert sorted(ran(pair)) == sorted(wanted)


@pytest.mark.parametrize("command", [VERIFY, PYTEST])
@pytest.mark.exhaustive
def test_an_id_is_found_from_another_folder(pair, command):
    pair.run(*command, ODD_TEST, ODD_TABLE, pair.all_serials, "--report-dir=../out", cwd="checks")
    assert ran(pair, "out") == [ODD_TEST, ODD_TABLE] * 2


@pytest.mark.parametrize("check_id", sampled([ODD_TABLE, ODD_TEST], ODD_TABLE))
def test_deselect_takes_an_id_that_is_not_pytests(pair, check_id):
    suite = "verify.toml" if check_id == ODD_TABLE else "."
    words = [suite, f"--deselect={check_id}", "--partial", pair.all_serials, "--report-dir=../out"]
    pair.verify(*words, cwd="checks").ends(PART_PASSED)
    assert [one["id"] for one in pair.evidence("out")["checks"] if one["cause"] == "left_out"] == [
        check_id
    ] * 2


@pytest.mark.parametrize("word", ["checks/verify.toml::panel/op", "checks/test_a.py::test_many[b]"])
def test_an_unknown_id_is_refused_before_a_device_is_asked(pair, word):
    pair.verify(word).refused(f"not found: {word}; the nearest in checks/")
    assert not pair.device.round_trips


def test_a_failure_shows_its_id(project):
    project.write({"pytest.ini": "", "s/verify.toml": '[[service]]\nname = "lights"'})
    project.verify(cwd="s").ends("FAIL").shows("      id:       s/verify.toml::service lights")


@pytest.mark.parametrize("name", ["s/test_a.py::test_later", "s/s/test_a.py::test_later"])
@pytest.mark.exhaustive
def test_a_waiver_takes_an_id_but_first_the_path_from_the_named_folder(project, name):
    files = {"s/test_a.py": SKIPS, "s/s/test_a.py": SKIPS, "s/s/__init__.py": ""}
    project.write(files | {"pytest.ini": "", "waivers.toml": WAIVER.format(name)})
    project.verify("s", "--waivers=waivers.toml").ends("INCOMPLETE")
    assert project.evidence()["waivers"][0]["checks"] == ["s/s/test_a.py::test_later"]


@pytest.mark.parametrize("top", ["pytest.ini", ".git/HEAD", "setup.py", "README"])
@pytest.mark.exhaustive
def test_a_handoff_keeps_its_ids_in_another_project(project, top):
    check_id = "test_a.py::test_later" if top == "README" else "s/deep/test_a.py::test_later"
    spec = '[[service]]\nname = "sidebar"\n' + WAIVER.format(check_id)
    project.write({f"work/{top}": "", "work/s/deep/test_a.py": SKIPS, "work/s/verify.toml": spec})
    project.verify("s", "--record=../run.json", "--report-dir=../first", cwd="work").ends("PASS")
    assert project.run(*ADBGATE, "handoff", "first", "--output=a.zip").status == 0
    shutil.rmtree(project.path / "work")
    shutil.unpack_archive(project.path / "a.zip", project.path / "other/in")
    project.write({"other/pytest.ini": ""})
    suite = str(next((project.path / "other").rglob("verify.toml")).parent)
    project.verify(suite, "--replay=other/in/recording.json").ends("PASS")
    assert project.evidence()["suite"]["own"] == project.evidence("first")["suite"]["own"]
    project.run(*ADBGATE, "gate", "a.zip", f"--suite={suite}").ends("PASS")
