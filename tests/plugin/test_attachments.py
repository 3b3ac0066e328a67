"""Attachments in whole runs."""

import hashlib
import json
import zipfile

import pytest

from support.runs import ADBGATE, PYTEST, VERIFY, Project, open_project

CRASHED = {
    "logs": [
        {"buffer": "main", "tag": "noisyd", "pid": 6100, "message": "calibration table is empty"},
        {"buffer": "main", "tag": "Busy", "message": "x" * 60, "repeat": 1500},
        {
            "pid": 6100,
            "tag": "libc",
            "message": "Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid 6100 (noisyd), pid 6100 (noisyd)",
        },
    ],
    "tombstones": {"tombstone_03": {"process": "/vendor/bin/noisyd"}},
}
MISSING = '[[property]]\nname = "ro.build.type"\nequals = "eng"\n'
RUNNERS = pytest.mark.parametrize(
    "command", [VERIFY, PYTEST, (*VERIFY, "-pxdist.plugin", "-n2")], ids=["verify", "pytest", "xdist"]
)


def files_of(project: Project, owner, folder="out"):
    """By title. Each must be as the record says."""
    found = {}
    for each in owner.get("attachments", []):
        content = (project.path / folder / each["path"]).read_bytes()
        assert (hashlib.sha256(content).hexdigest(), len(content)) == (each["sha256"], each["size"])
        found.setdefault(each["title"], []).append(content)
    return found


def line(project: Project, subject, folder="out"):
    [found] = [check for check in project.evidence(folder)["checks"] if check["subject"] == subject]
    return found


def test_a_baseline_failure_has_its_log_and_tombstone_and_the_page_alone_gates(tmp_path):
    with open_project(tmp_path, CRASHED) as project:
        project.verify("--report-dir=out").ends("FAIL").shows("attachments: out/attachments (2 files)")
        check = line(project, "crash buffer")
        files = files_of(project, check)
        assert files["the log since boot"][0].count(b"\n") == 1502
        assert b">>> /vendor/bin/noisyd <<<" in files["the tombstone of noisyd"][0]
        assert [text.split(": ")[1][:11] for text in check["log_excerpt"]] == ["calibration", "Fatal signa"]
        page = (tmp_path / "out/report.html").rename(tmp_path / "alone.html").read_text().split("</main>")[0]
        assert "calibration table is empty" in page
        assert all(f'href="{each["path"]}"' in page for each in check["attachments"])
        project.run(*ADBGATE, "gate", "alone.html", "--suite=sidebar").ends("FAIL")


def test_a_pass_collects_nothing_even_with_a_waived_skip(tmp_path):
    with open_project(tmp_path, {"tombstones_listable": False}) as project:
        waiver = '[[waiver]]\ncheck = "stability"\nreason = "no root"\nexpires = 2999-01-01\n'
        project.write({"verify.toml": f'[[stability]]\n[[service]]\nname = "sidebar"\n{waiver}'})
        project.verify("verify.toml", "--report-dir=out", "--bugreport=on-failure").ends("PASS")
        assert line(project, "stability")["status"] == "SKIP"
        assert not (tmp_path / "out/attachments").exists()
        sent = list(project.device.commands)
        assert [text for text in sent if text == "bugreportz" or text.endswith("-B -d")] == []


@RUNNERS
@pytest.mark.exhaustive
def test_each_device_of_a_fleet_gets_its_own_and_no_temporary_file_stays(tmp_path, command):
    with open_project(tmp_path, CRASHED, {}) as project:
        test = 'def test_a(device):\n    device.attach("id", device.serial)\n    device.shell("true")\n'
        project.write({"test_a.py": test, "tmp/keep": ""})
        args = ("test_a.py", project.all_serials, "--report-dir=out", "--bugreport=on-failure")
        project.run(*command, *args, env={"TMPDIR": str(tmp_path / "tmp")}).ends("FAIL")
        evidence = project.evidence("out")
        crashed, healthy = evidence["devices"]
        assert zipfile.is_zipfile(tmp_path / "out" / crashed["attachments"][0]["path"])
        assert healthy["attachments"] == []
        assert [path for path in project.device.files if "bugreport" in path] == []
        own = [check for check in evidence["checks"] if check["id"] == "test_a.py::test_a"]
        assert [files_of(project, one) for one in own] == [{"id": [one["device"].encode()]} for one in own]
        assert len(list((tmp_path / "out/attachments").iterdir())) == 5
        assert list((tmp_path / "tmp").glob("adbgate*")) == []


def test_attach_takes_any_name_at_any_time(project: Project):
    test = """
        import pathlib, pytest
        @pytest.fixture
        def late(device):
            yield
            device.attach("late.txt", "after the failure")
        def test_a(device, late):
            for name in ("../../up.sh", "/etc/x", "a\\nb\\0<i>.", "..", "é" * 999, "\\udc80", "test_b.py"):
                device.attach(name, name.encode(errors="replace"))
            for text in ("one", "two", "two"):
                device.attach("same.txt", text)
            source = pathlib.Path("source")
            source.write_bytes(b"\\xff")
            device.attach("copy", source)
            source.unlink()
            assert device.service("nope").registered
    """
    project.write({"test_a.py": test})
    project.verify("test_a.py", "--report-dir=out").ends("FAIL")
    [check] = [check for check in project.evidence("out")["checks"] if check["status"] == "FAIL"]
    files = files_of(project, check)
    assert (files["same.txt"], files["copy"]) == ([b"one", b"two"], [b"\xff"])
    assert (files["late.txt"], files["../../up.sh"]) == ([b"after the failure"], [b"../../up.sh"])
    names = [path.name for path in (project.path / "out/attachments").iterdir()]
    assert len(names) == len(check["attachments"]) >= 11
    assert all(name.startswith(project.device.serial) for name in names)


def test_a_failed_python_test_of_the_screen_gets_a_picture_from_before_its_teardown(project: Project):
    test = """
        import pytest
        @pytest.fixture
        def tidy(device):
            yield
            device.shell("echo teardown")
        def test_a(device, tidy):
            assert device.layer("Nope")
        def test_b(device):
            assert device.service("nope")
    """
    project.write({"test_a.py": test})
    project.verify("test_a.py", "--report-dir=out").ends("FAIL")
    [check] = [check for check in project.evidence("out")["checks"] if check["id"].endswith("test_a")]
    assert files_of(project, check)["the screen at the failure"][0].startswith(b"\x89PNG")
    sent = [text for text in project.device.commands if text in ("screencap -p", "echo teardown")]
    assert sent == ["screencap -p", "echo teardown"]


def test_a_reused_folder_loses_the_older_attachments_and_keeps_the_users_files(project: Project):
    project.write({"verify.toml": MISSING})
    project.verify("verify.toml", "--report-dir=out", "--bugreport=always").ends("FAIL")
    project.write({"out/attachments/notes.0123456789.txt": "mine"})
    project.verify("--report-dir=out", "--bugreport=sometimes").refused("is not never, on-failure or always")
    assert [path.name for path in (project.path / "out/attachments").iterdir()] == ["notes.0123456789.txt"]


def test_a_recording_holds_no_question_of_the_collection_and_replays_alike(tmp_path):
    with open_project(tmp_path, CRASHED) as project:
        live = project.verify("--record=run.json", "--bugreport=always").ends("FAIL")
        recording = (tmp_path / "run.json").read_text()
        assert (json.loads(recording)["format_version"], "bugreportz" in recording) == (3, False)
        replay = project.verify("--replay=run.json", "--report-dir=out", "--bugreport=always").ends("FAIL")
        assert replay.checks == live.checks
        replay.shows(f"left out: {project.device.serial}: the bugreport: a replay asks no device")
        assert "the log: a replay asks no device" in line(project, "crash buffer")["left_out"]


def test_a_run_that_is_killed_says_that_it_has_no_log(project: Project):
    test = """
        import os
        def test_a(device):
            device.attach("kept", "so far")
            assert device.service("nope")
        def test_b(device):
            os._exit(0)
    """
    project.write({"test_a.py": test})
    project.verify("test_a.py", "--report-dir=out").ends("FAIL")
    [check] = [check for check in project.evidence("out")["checks"] if check["id"].endswith("test_a")]
    assert files_of(project, check) == {"kept": [b"so far"]}
    assert check["left_out"] == ["the log: the run ended before it was collected"]
