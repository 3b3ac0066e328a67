"""Exit 2: a message, no question to the device, and no older PASS left in place."""

import sys

import pytest

from support.runs import Env, Project

REFUSALS: dict[str, tuple[Env, str]] = {
    "": ({"ANDROID_SERIAL": None}, "adbgate verify --serial=SERIAL"),
    "--serial=": ({}, "--serial is empty"),
    "--serial": ({}, "expected one argument"),
    "--serial=a;b": ({}, "a;b"),
    "--serial=fake-0 --demo": ({}, "cannot go with a fake"),
    "--since=yesterday": ({}, "is not epoch seconds"),
    "--allow-skip": ({}, "only with a fake"),
    "--fake-device=helthy": ({}, "healthy"),
    "sidebar no-such-suite": ({}, "no suite 'no-such-suite'"),
    "--no-such-option": ({}, "--no-such-option"),
    "--serail=a": ({}, "for --serail, did you mean --serial?"),
    "test_a.py::test_missing": ({}, "test_missing"),
    "-k (": ({}, "-k"),
    "broken": ({}, "ZeroDivisionError"),
    "test_a.py -p no:timeout": ({}, "pytest-timeout"),
    "sidebar": ({"PYTHONOPTIMIZE": "1"}, "removes asserts"),
}


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize("words", REFUSALS)
def test_verify_refuses(project: Project, words: str) -> None:
    env, message = REFUSALS[words]
    project.write({"test_a.py": "def test_a(device): device.shell('true')", "broken/conftest.py": "1 / 0"})
    project.verify("--report-dir=out", *words.split(), env=env).refused(message)
    assert project.device.commands == []
    assert project.reported("out") == "INCOMPLETE"


@pytest.mark.usefixtures("older_pass")
def test_plain_pytest_replaces_reports_before_it_rejects_an_option(project: Project) -> None:
    assert project.pytest("--report-dir=out", "--no-such-option").status == pytest.ExitCode.USAGE_ERROR
    assert project.reported("out") == "INCOMPLETE"


def test_a_report_folder_that_cannot_be_made_is_refused(project: Project) -> None:
    project.write({"file": ""})
    project.verify("--report-dir=file/out").refused("cannot write reports to file/out")
    assert project.device.commands == []


def test_reports_that_cannot_be_written_at_the_end_mean_no_pass(project: Project) -> None:
    test = "import os, shutil\ndef test_a(device): shutil.rmtree('out'); os.symlink(os.devnull, 'out')"
    project.write({"test_a.py": test})
    project.verify("test_a.py", "--report-dir=out").ends("FAIL").shows("FAIL  reports could not be written")


@pytest.mark.usefixtures("older_pass")
def test_a_sandbox_without_sockets_is_explained_in_one_line(project):
    forbid = "import socket\ndef no(): raise PermissionError(1, 'no')\nsocket.socketpair = no\n"
    run = project.run(
        sys.executable, "-Pc", f"{forbid}import adbgate_cli.main as m; exit(m.main())", "verify"
    )
    assert len(run.refused("network_access = true").stderr.splitlines()) == 1
    assert project.reported() == "INCOMPLETE"
