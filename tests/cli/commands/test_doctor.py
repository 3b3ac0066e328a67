"""`adbgate doctor`: in this process, but for what belongs to the interpreter."""

import os
import re
from pathlib import Path
from typing import Any

import pytest

from adbgate_cli.commands import doctor
from adbgate_cli.doctor.host import added_options, report_folder
from adbgate_fake import FakeServer, profile_from
from support.runs import ADBGATE, Project, Run

ONE = "1 problem is in the way of a verdict."


@pytest.fixture
def ask(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> Any:
    monkeypatch.chdir(tmp_path)
    for name in ("ANDROID_SERIAL", "PYTEST_ADDOPTS"):
        monkeypatch.delenv(name, raising=False)

    def run(server: FakeServer | str, *args: str) -> Run:
        address = server if isinstance(server, str) else f"tcp:127.0.0.1:{server.port}"
        monkeypatch.setenv("ADB_SERVER_SOCKET", address)
        ended = Run(doctor.run(list(args)), *capsys.readouterr())
        assert all(re.match(r"ok  |note  |problem | {9}remedy: ", line) for line in ended.lines[:-1])
        assert os.listdir() == []
        return ended

    return run


def problems(run: Run) -> list[str]:
    return [line.removeprefix("problem  ") for line in run.lines if line.startswith("problem")]


def test_only_the_named_device_is_asked(ask: Any) -> None:
    with FakeServer([profile_from({}), profile_from({}), profile_from({"state": "offline"})]) as server:
        run = ask(server, "--serial=fake-0")
    assert (run.status, run.lines[-1]) == (0, "Nothing is in the way of a verdict.")
    assert "attached: fake-0 (device), fake-1 (device), fake-2 (offline)\n" in run.stdout
    assert "getprop sys.boot_completed" in server.devices[0].commands
    assert server.devices[1].commands == []


@pytest.mark.parametrize(
    ("profile", "message", "remedy"),
    [
        ({"state": "absent"}, "not attached; attached: none", "attach it"),
        ({"state": "unauthorized"}, "its state is unauthorized; also attached: none", "accept this host's"),
        ({"extends": "no-shell-v2"}, "it has no shell_v2, so exit statuses cannot be read", "use a device"),
        ({"properties": {"sys.boot_completed": "0"}}, "has not finished booting", "wait"),
        ({"extends": "logging-off"}, "persist.log.tag=Settings hides crashes", "run `adb -s fake-0 shell"),
        (
            {"properties": {"ro.build.version.sdk": "30\nRESULT PASS"}},
            'SDK level "30\\nRESULT PASS" is outside Android 12 to 17 (31 to 37)',
            "use a device",
        ),
        (
            {"faults": [{"command": "^date", "kind": "error"}]},
            "query failed: exit status 1: synthetic failure (`date +%s.%N` on fake-0)",
            "see what",
        ),
    ],
)
def test_a_device_problem_has_a_remedy(ask: Any, profile: dict[str, Any], message: str, remedy: str) -> None:
    with FakeServer([profile_from(profile)]) as server:
        run = ask(server, "--serial=fake-0").shows(f"         remedy: {remedy}")
    assert (run.status, problems(run), run.lines[-1]) == (1, [f"fake-0: {message}"], ONE)


@pytest.mark.parametrize(("sdk", "status"), [("30", 1), ("31", 0), ("37", 0), ("38", 1)])
def test_android_12_to_17_is_supported(ask: Any, sdk: str, status: int) -> None:
    with FakeServer([profile_from({"properties": {"ro.build.version.sdk": sdk}})]) as server:
        assert ask(server, "--serial=fake-0").status == status


def test_a_wrong_clock_is_not_in_the_way(ask: Any) -> None:
    canned = {"commands": [{"run": "date +%s.%N", "stdout": "500.000000000\n"}]}
    with FakeServer([profile_from(canned)]) as server:
        run = ask(server, "--serial=fake-0")
    assert run.status == 0
    assert re.search("^note     fake-0: its clock is [0-9]+ s behind the host's$", run.stdout, re.MULTILINE)


def test_with_no_target_devices_are_listed_and_not_asked(ask: Any) -> None:
    with FakeServer([profile_from({})]) as server:
        run = ask(server).shows(f"ok       adb server: tcp:127.0.0.1:{server.port} answers; attached: fake-0")
    assert (run.status, problems(run)) == (1, ["target: no device was named, and adbgate never picks one"])
    assert server.devices[0].commands == []


def test_a_dead_server_is_named_and_not_started(ask: Any) -> None:
    run = ask("localfilesystem:dead", "--serial=a,b")
    assert problems(run) == [
        "adb server: no adb server answers at localfilesystem:dead (No such file or directory); "
        "adbgate never starts one; not examined: a, b"
    ]


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("", "ok"),
        ("-q", "note"),
        *((text, "problem") for text in ("-k boot", "'", "--serial=x", "--partial")),
    ],
)
def test_added_options_are_in_the_way_when_they_change_the_run(text: str, level: str) -> None:
    assert added_options(text).level == level


def test_a_file_in_place_of_the_folder(tmp_path: Path) -> None:
    (file := tmp_path / "file").touch()
    assert report_folder(f"{file}/ci").message == f"{file}/ci cannot be written: {file} is not a folder"


def test_every_problem_of_the_interpreter_is_listed(project: Project) -> None:
    project.write({"old/pytest_html-2.0.dist-info/METADATA": "Name: pytest-html\nVersion: 2.0\n"})
    run = project.run(*ADBGATE, "doctor", env={"PYTHONOPTIMIZE": "1", "PYTHONPATH": "old"})
    assert problems(run) == [
        "pytest-html: 2.0, and adbgate needs <5,>=4.2",
        "PYTHONOPTIMIZE: asserts are removed, so verify refuses to run",
    ]
    assert (run.status, run.lines[-1]) == (1, "2 problems are in the way of a verdict.")
