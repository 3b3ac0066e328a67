"""A report folder that pytest's settings name keeps no older PASS."""

import pytest

from adbgate.reports.folder import ReportFolder
from adbgate_cli.arguments import verify_parser
from adbgate_cli.verifying.addopts import report_dir_of_settings as report_dir
from adbgate_cli.verifying.request import open_folders, parse_request
from support.records import passing, write_reports
from support.runs import Project

INI = "[pytest]\naddopts = -q\n  --report-dir r"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    (tmp_path / "sub").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text", "args", "found"),
    [
        ("pytest.ini", INI, [], "r"),
        (".pytest.ini", INI, ["sub"], "r"),
        ("tox.ini", INI, ["sidebar"], "r"),
        ("sub/pytest.ini", INI, ["sub/pytest.ini::a"], "r"),
        ("sub/pytest.ini", INI, [], None),
        ("setup.cfg", "[tool:pytest]\naddopts = --report-dir='50% r'", [], "50% r"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--report-dir=r'", [], "r"),
        ("pyproject.toml", "[tool.pytest]\naddopts = ['--report-dir', 'r']", [], "r"),
        ("pytest.toml", "[pytest]\naddopts = ['--report-dir=r']", [], "r"),
        ("ci.ini", INI, ["-c", "ci.ini"], "r"),
        ("pytest.ini", INI, ["-c/dev/null"], None),
        ("pyproject.toml", "tool = [", [], None),
        ("pytest.ini", "[pytest]\naddopts = '", [], None),
    ],
)
def test_the_folder_is_found_where_pytest_would_look(here, name, text, args, found):
    (here / name).write_text(text)
    assert report_dir(args) == found


def test_a_nearer_ini_file_and_then_the_environment_win(here, monkeypatch):
    (here / "pytest.ini").write_text(INI)
    (here / "sub/pytest.ini").write_text(INI + "2")
    assert report_dir(["sub"]) == "r2"
    monkeypatch.setenv("PYTEST_ADDOPTS", "--report-dir=e")
    assert [folder.path for folder in open_folders(parse_request(verify_parser(), ["sub"]))] == [here / "e"]


@pytest.mark.parametrize(
    ("args", "added", "result"),
    [
        (["bad.toml"], None, "FAIL"),
        (["test_a.py", "--no-such-option"], None, "INCOMPLETE"),
        (["--since"], None, "INCOMPLETE"),
        (["--since"], "--report-dir=r", "INCOMPLETE"),
        (["bad.toml", "--report-dir=elsewhere"], None, "PASS"),
    ],
)
def test_a_later_run_replaces_the_reports_unless_it_names_another_folder(
    project: Project, args, added, result
):
    project.write(
        {"bad.toml": '[[service]]\nname = "nope"', "test_a.py": "", "pytest.ini": "" if added else INI}
    )
    write_reports(ReportFolder.create(str(project.path / "r")), passing())
    assert project.verify(*args, env={"PYTEST_ADDOPTS": added}).status
    assert project.reported("r") == result


def test_an_ini_file_that_pytest_refuses_still_names_its_reports(tmp_path, monkeypatch):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -q\naddopts = --report-dir=out\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    assert report_dir([]) == "out"
