"""Which runs are verifications: in a user's project, and in this checkout."""

import pytest

from support.runs import BARE_PYTEST, CHECKOUT, Project, sampled

OWN_DEVICE = "import pytest\n@pytest.fixture\ndef device(): return 1\ndef test_a(device): assert device == 1"


@pytest.mark.cold
def test_other_runs_are_left_alone(project: Project) -> None:
    light = (
        "import sys\ndef test_b(): assert not {'adbutils', 'pydantic', 'adbgate.lab.lab'} & {*sys.modules}"
    )
    skips = "import pytest\ndef test_c(): pytest.skip()"
    project.write({"test_a.py": OWN_DEVICE, "test_b.py": light, "test_c.py": skips})
    run = project.pytest()
    assert (run.status, run.checks) == (0, []), run
    assert "2 passed, 1 skipped" in run.lines[-1]
    assert not (project.path / "reports").exists()
    assert project.device.commands == []


@pytest.mark.cold
def test_a_suite_with_no_spec_does_not_load_pydantic(project: Project) -> None:
    test = (
        "import sys\ndef test_a(device): assert device.service('sidebar') and 'pydantic' not in sys.modules"
    )
    project.write({"test_a.py": test})
    project.verify("test_a.py").ends("PASS")


def test_a_project_that_does_not_opt_in_keeps_its_own_serial_option(project: Project) -> None:
    conftest = "def pytest_addoption(parser): parser.addoption('--serial')"
    project.write({"conftest.py": conftest, "test_a.py": OWN_DEVICE})
    run = project.run(*BARE_PYTEST, "--serial=x", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": None})
    assert run.status == 0, run
    assert "1 passed" in run.lines[-1]


def test_a_root_conftest_opts_in(project: Project) -> None:
    project.write(
        {
            "conftest.py": "pytest_plugins = ['pytest_adbgate']",
            "test_a.py": "def test_a(device): device.getprop('a')",
        }
    )
    project.run(*BARE_PYTEST, "--fake-device=java-crash").ends("FAIL").shows("FAIL  crash buffer")
    project.run(*BARE_PYTEST).ends("PASS").shows("PASS  test_a.py::test_a")
    project.verify(".").ends("PASS")


@pytest.mark.usefixtures("older_pass")
def test_using_the_device_with_no_target_is_refused(project: Project) -> None:
    project.write({"test_a.py": "def test_a(device): device.shell('true')"})
    project.pytest(env={"ANDROID_SERIAL": None}).refused("pytest --serial=SERIAL")
    assert project.reported() == "INCOMPLETE"


UNIT = "def test_unit(): pass"
NO_TARGET = {"ANDROID_SERIAL": None}
SPEC = '[[service]]\nid = "panel"\nname = "sidebar"\nwithin = 5'
MIXED = {
    "conftest.py": """
        import pytest
        pytest_plugins = ["pytest_adbgate"]
        @pytest.fixture
        def panel(device): return device.service("sidebar")
    """,
    "test_mixed.py": """
        import pytest, signal
        @pytest.mark.quick
        def test_unit(): assert signal.getitimer(signal.ITIMER_REAL)[0] == 0
        def test_on_device(device): assert device.service("sidebar")
    """,
    "test_panel.py": "def test_panel(panel): assert panel",
    "pytest.ini": "[pytest]\nmarkers = quick",
    "verify.toml": SPEC,
    ".pytest_cache/v/cache/lastfailed": '{"test_mixed.py::test_unit": true}',
}
ONLY_UNIT = [
    "-k unit",
    "-m quick",
    "test_mixed.py::test_unit",
    "--lf",
    "test_mixed.py --deselect=test_mixed.py::test_on_device",
    "-k unit -pxdist.plugin -n2",
    "-k unit --report-dir=out --wait=5",
    "-k unit verify.toml test_mixed.py",
]


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize("words", sampled(ONLY_UNIT, "-k unit"))
def test_with_no_target_a_selection_of_other_tests_is_plain_pytest(project: Project, words: str) -> None:
    project.write(MIXED)
    run = project.run(*BARE_PYTEST, *words.split(), env=NO_TARGET)
    assert (run.status, run.stderr) == (0, ""), run
    assert "1 passed" in run.lines[-1]
    assert project.reported() == project.reported("out") == "PASS"


@pytest.mark.parametrize("words", sampled(ONLY_UNIT, "--lf"))
def test_with_a_target_the_same_selection_is_incomplete(project: Project, words: str) -> None:
    project.write(MIXED | {"test_mixed.py": MIXED["test_mixed.py"].replace("== 0", "> 0")})
    project.run(*BARE_PYTEST, *words.split()).ends("INCOMPLETE")


DEVICE_CHECKS = {
    "through a fixture": ({}, "-k test_panel"),
    "under workers": ({}, "-k on_device -pxdist.plugin -n2"),
    "a table": ({}, "verify.toml"),
    "a table, with an option": ({}, "-m adbgate --wait=5"),
    "usefixtures": (
        {"test_b.py": "import pytest\n@pytest.mark.usefixtures('panel')\ndef test_b(): 1"},
        "-k _b",
    ),
    "autouse": ({"pytest.ini": "[pytest]\nusefixtures = panel"}, "-k unit"),
}


@pytest.mark.parametrize("name", sampled(DEVICE_CHECKS, "through a fixture"))
def test_with_no_target_a_selected_device_check_is_refused(project: Project, name: str) -> None:
    files, words = DEVICE_CHECKS[name]
    project.write(MIXED | files)
    project.run(*BARE_PYTEST, *words.split(), env=NO_TARGET).refused("no device was named")


SKIPS = "import pytest\npytest.importorskip('absent')\n"
PANEL = "import pytest\n@pytest.fixture\ndef panel(device): pass\n@pytest.fixture\ndef lamp(panel): pass"
LOOKS_UP = "def test_b(request): assert request.getfixturevalue('device').service('sidebar')"
XFAILS = f"import pytest\n@pytest.mark.xfail\n{LOOKS_UP}"
UNSEEN = {
    "a spec": ({"verify.toml": SPEC}, "", "PASS"),
    "ignored": ({"test_b.py": "def test_b(device): pass"}, "--ignore=test_b.py", "INCOMPLETE"),
    "an ignored folder": (
        {"lab/conftest.py": PANEL, "lab/test_b.py": "def test_b(lamp): pass"},
        "--ignore=lab",
        "INCOMPLETE",
    ),
    "a fixture from above": (
        {"conftest.py": PANEL, "lab/test_b.py": SKIPS + "def test_b(lamp): pass", "lab/test_c.py": UNIT},
        "lab",
        "INCOMPLETE",
    ),
    "a plugin's fixture": (
        {
            "lab.py": PANEL,
            "conftest.py": "pytest_plugins = ['lab']",
            "test_b.py": SKIPS + "def test_b(lamp): 1",
        },
        "",
        "INCOMPLETE",
    ),
    "usefixtures": ({"test_b.py": SKIPS + "@pytest.mark.usefixtures('device')\n" + UNIT}, "", "INCOMPLETE"),
    "looked up": ({"test_b.py": LOOKS_UP}, "", "PASS"),
    "looked up, and deselected": ({"test_b.py": LOOKS_UP}, "-k unit", "INCOMPLETE"),
    "an early exit": (
        {
            "conftest.py": "import pytest\ndef pytest_configure(): pytest.exit('no lab', 0)",
            "test_b.py": LOOKS_UP,
        },
        "",
        "INCOMPLETE",
    ),
}


@pytest.mark.parametrize("name", sampled(UNSEEN, "a fixture from above"))
def test_android_serial_is_a_target_for_checks_that_pytest_does_not_show(project, name):
    files, words, verdict = UNSEEN[name]
    project.write({"test_a.py": UNIT, **files})
    project.pytest(*words.split()).ends(verdict)


NOT_OURS = {
    "a parameter": {
        "test_b.py": SKIPS + "@pytest.mark.parametrize('n, device', [])\ndef test_b(n, device): 1"
    },
    "its own fixture": {"test_b.py": SKIPS + OWN_DEVICE},
    "a conftest's fixture": {"conftest.py": OWN_DEVICE, "test_b.py": SKIPS + "def test_b(device): pass"},
    "a helper": {"test_b.py": "def name_of(device): pass"},
    "an unused fixture": {"conftest.py": PANEL, "test_b.py": SKIPS + UNIT},
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", NOT_OURS)
def test_android_serial_leaves_alone_what_only_has_the_word_device(project, name):
    project.write({"test_a.py": UNIT, **NOT_OURS[name]})
    run = project.pytest()
    assert run.status == 0, run
    assert "1 passed" in run.lines[-1]


@pytest.mark.exhaustive
@pytest.mark.parametrize("words", ["", "-pxdist.plugin -n2"])
@pytest.mark.parametrize("fixture", ["device", "devices"])
def test_with_no_target_an_xfail_mark_does_not_hide_a_look_up(project, fixture, words):
    project.write({"test_b.py": XFAILS.replace("'device'", repr(fixture))})
    run = project.pytest(*words.split(), env=NO_TARGET)
    assert run.status != 0, run
    assert "was looked up by name" in run.stdout


@pytest.mark.cold
@pytest.mark.exhaustive
def test_a_run_of_unit_tests_loads_no_model_of_a_run(project: Project) -> None:
    project.write({"test_a.py": "import sys\ndef test_a(): assert 'adbgate.model' not in sys.modules"})
    run = project.pytest(env=NO_TARGET)
    assert run.status == 0, run


LISTINGS = ["--collect-only", "--co", "--fixtures", "--fixtures-per-test", "--markers", "--setup-plan"]


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize("option", sampled(LISTINGS, "--co"))
def test_only_a_listing_on_the_command_line_is_left_alone(project, lock_folder, option):
    settings = f"[pytest]\naddopts = -p pytest_adbgate {project.all_serials} --report-dir=out"
    project.write(MIXED | {"pytest.ini": settings})
    run = project.run(*BARE_PYTEST, option)
    assert (run.status, run.stderr) == (0, ""), run
    assert "RESULT" not in run.stdout
    assert project.reported() == project.reported("out") == "PASS"
    assert (project.device.commands, lock_folder.exists()) == ([], False)
    project.run(*BARE_PYTEST, option, "--wait=1").ends("INCOMPLETE")
    project.run(*BARE_PYTEST, env={"PYTEST_ADDOPTS": option}).ends("INCOMPLETE")
    project.write({"pytest.ini": "", "args": option})
    project.run(*BARE_PYTEST, "@args").ends("INCOMPLETE")


def test_an_editor_can_run_each_id_that_was_listed(project: Project) -> None:
    project.write(MIXED | {"verify.toml": 'include = ["base.toml"]', "base.toml": SPEC})
    listed = project.run(*BARE_PYTEST, "--collect-only", "-q", "-k", "not unit", env=NO_TARGET).lines[:-2]
    assert listed == ["test_mixed.py::test_on_device", "test_panel.py::test_panel", "verify.toml::panel"]
    run = project.run(*BARE_PYTEST, f"--rootdir={project.path}", *(f"{project.path}/{one}" for one in listed))
    run.shows("PASS  test_mixed.py::test_on_device", "PASS  test_panel.py::test_panel", "PASS  service")


@pytest.mark.exhaustive
def test_a_listing_shows_why_a_spec_cannot_be_loaded(project: Project) -> None:
    project.write(MIXED | {"verify.toml": "[[service]]\nnmae = 'a'"})
    run = project.run(*BARE_PYTEST, "--collect-only", "-q").shows("test_panel.py::test_panel", "verify.toml:")
    assert run.status == pytest.ExitCode.INTERRUPTED


def in_checkout(project: Project) -> None:
    """The checkout's own wiring, in a folder where a run may write."""
    project.write({name: (CHECKOUT / name).read_text() for name in ("conftest.py", "pyproject.toml")})
    project.write({"tests/no_skips.py": "", "tests/fake_fixtures.py": ""})
    (project.path / "verifiers").symlink_to(CHECKOUT / "verifiers")


def test_the_checkout_runs_the_five_checks(project: Project) -> None:
    in_checkout(project)
    project.run(*BARE_PYTEST).ends("PASS").shows("SUMMARY PASS=5 FAIL=0 SKIP=0")
    project.run(*BARE_PYTEST, env={"ANDROID_SERIAL": None}).refused("pytest --fake-device=healthy")


def test_the_projects_own_tests_reach_no_device(project: Project) -> None:
    in_checkout(project)
    test = """
        import os
        def test_it():
            assert "ANDROID_SERIAL" not in os.environ
            assert os.environ["ADB_SERVER_SOCKET"].startswith("localfilesystem:/dev/null/")
    """
    project.write({"tests/test_a.py": test})
    run = project.run(*BARE_PYTEST, "tests")
    assert run.status == 0, run
    assert "1 passed" in run.lines[-1]
    project.run(*BARE_PYTEST, "tests", f"--serial={project.device.serial}").refused("pytest tests")
    assert project.device.commands == []
