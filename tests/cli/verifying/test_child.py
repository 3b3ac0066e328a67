"""Whether a project's conftest and settings take part, and which options the run gets."""

import pytest

from adbgate_cli.verifying.request import needs_no_project

PROJECT = {
    "conftest.py": "import pathlib\npathlib.Path('loaded').touch()",
    "checks/__init__.py": "",
    "checks/test_a.py": "def test_a(device): device.shell('true')",
    "verify.toml": '[[service]]\nname = "sidebar"',
    "python.args": "checks/test_a.py",
    "spec.args": "verify.toml",
    "pytest.ini": "[pytest]",
}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("words", "is_loaded"),
    [
        ("", False),
        ("verify.toml", False),
        ("-x verify.toml", False),
        ("@spec.args", False),
        ("--ignore checks", False),
        ("verify.toml --junit-prefix checks/test_a.py", False),
        ("checks", True),
        ("-x checks/test_a.py::test_a", True),
        ("@python.args", True),
    ],
)
def test_the_project_takes_part_only_when_its_tests_do(project, words, is_loaded):
    project.write(PROJECT)
    project.verify(*words.split()).ends("PASS")
    assert (project.path / "loaded").exists() == is_loaded


def test_the_command_line_adds_to_the_options_of_the_settings(project):
    conftest = "def pytest_configure(config): assert config.getoption('--since') == ['1', '2']"
    settings = "[pytest]\naddopts = --since=1 --allow-restarts=3"
    project.write(PROJECT | {"pytest.ini": settings, "conftest.py": conftest})
    project.verify("checks", "--since", "2").ends("PASS")
    options = project.evidence()["options"]
    assert (options["since"], options["allow_restarts"]) == ("2", 3)


@pytest.mark.parametrize("more", ["", "specs/deeper/helper.py", "conftest.py", "pytest.ini"])
def test_a_folder_of_specs_needs_no_project_unless_there_is_one(tmp_path, more):
    (tmp_path / "specs/deeper").mkdir(parents=True)
    for name in filter(None, ["specs/verify.toml", more]):
        (tmp_path / name).touch()
    assert needs_no_project(str(tmp_path / "specs")) == (not more)
