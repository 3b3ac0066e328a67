"""Which runs are verifications: in a user's project, and in this checkout."""

import pytest

from support.runs import BARE_PYTEST, CHECKOUT, Project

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
