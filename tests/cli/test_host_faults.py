"""Other tools' files, a full disk, and a folder that has gone."""

import os
import sys

import pytest

from adbgate.reports.folder import replace_reports
from support.runs import ADBGATE, VERIFY

FOREIGN = {
    name: f"<{name}>another tool's" for name in ("junit.xml", "report.html", "history.html", "evidence.json")
}


def in_shell(project, line, *command):
    return project.run("sh", "-c", line, "sh", *command)


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["verify"], ["junit.xml", "report.html", "evidence.json"]),
        (["gate", "out"], ["junit.xml"]),
        (["history", "out"], ["history.html"]),
    ],
)
def test_another_tool_s_file_is_renamed_and_our_own_is_replaced(project, words, names):
    project.write({f"new/{name}": FOREIGN[name] for name in names})
    runs = [project.run(*ADBGATE, *words, "--report-dir=new") for _ in range(2)]
    assert [(run.status, run.stderr.count("was renamed to")) for run in runs] == [(0, len(names)), (0, 0)]
    assert {file.read_text() for file in project.path.glob("new/*.before-*")} == {
        FOREIGN[name] for name in names
    }


def test_a_file_that_appears_during_the_run_is_kept_too(project):
    project.pytest("sidebar", "--serial=fake-0", "--report-dir=out", "--junitxml=out/junit.xml").ends("PASS")
    assert [b'name="pytest"' in file.read_bytes() for file in project.path.glob("out/junit.before-*")] == [
        True
    ]


@pytest.mark.usefixtures("older_pass")
def test_on_a_full_disk_last_night_s_release_page_goes(project):
    gate = *ADBGATE, "gate", "out", "--report-dir=release"
    project.run(*gate).ends("PASS")
    in_shell(project, 'ulimit -f 0; exec "$@"', *gate).refused("cannot write the release page")
    assert list((project.path / "release").iterdir()) == []
    project.run(*gate).ends("PASS")


def test_an_older_result_that_cannot_be_removed_is_named(tmp_path, monkeypatch):
    (tmp_path / "junit.xml").write_text('<testsuites name="adbgate">')

    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:  # Root may change any folder.
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "unlink", refuse)
        with pytest.raises(
            OSError, match=r"the older junit\.xml could not be removed, so it may still say PASS"
        ):
            replace_reports(tmp_path, {"junit.xml": ""})


@pytest.mark.exhaustive
@pytest.mark.skipif(sys.platform != "linux", reason="it takes /dev/full")
@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize(
    "command",
    [
        (*ADBGATE, "summary", "out"),
        (*ADBGATE, "gate", "out"),
        (*ADBGATE, "lint", "--schema"),
        (*ADBGATE, "--version"),
        (*ADBGATE, "compare", "--help"),
        VERIFY,
        (sys.executable, "-m", "pytest", "-ppytest_adbgate", "sidebar", "--serial=fake-0"),
    ],
    ids=lambda command: " ".join(command[3:]),
)
@pytest.mark.cold
def test_no_command_loses_its_output_and_exits_0(project, command):
    in_shell(project, 'exec "$@" >/dev/full', *command).refused("output was lost: No space left on device")


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize(
    "words", [["verify", "--report-dir={}/out"], ["gate", "{}/out"], ["feature", "build"]]
)
def test_a_removed_working_folder_is_refused(project, words):
    words = [word.format(project.path) for word in words]
    run = in_shell(project, 'mkdir gone; cd gone; rmdir ../gone; exec "$@"', *ADBGATE, *words)
    run.refused("the working folder has been removed")
    assert project.reported("out") == ("INCOMPLETE" if words[0] == "verify" else "PASS")


@pytest.mark.parametrize("workers", [(), ("-pxdist.plugin", "-n1")])
def test_values_go_back_when_the_working_folder_is_removed_in_mid_run(project, workers):
    test = """
        import os

        def test_a(device):
            device.set_setting("global", "a", "1")
            os.rmdir(os.getcwd())
    """
    project.write({"test_a.py": test})
    (project.path / "job").mkdir()
    run = project.verify(f"{project.path}/test_a.py", f"--report-dir={project.path}/out", *workers, cwd="job")
    assert "the working folder has been removed" in run.ends("INCOMPLETE").stdout
    assert project.device.settings == {}


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", b"[pytest]\n# caf\xe9\naddopts = --report-dir=out\n"),
        ("pyproject.toml", b'[tool.pytest]\n# caf\xe9\naddopts = ["--report-dir=out"]\n'),
    ],
)
def test_settings_that_are_not_utf_8_are_refused_and_leave_no_older_pass(project, name, text):
    project.write({"test_a.py": "def test_a(device): pass"})
    (project.path / name).write_bytes(text)
    project.verify("test_a.py").refused(f"{name}:2: pytest's settings are not UTF-8")
    assert project.reported("out") == "INCOMPLETE"
