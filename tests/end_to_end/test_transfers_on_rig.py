"""device.push and device.pull through the real adb server and adbd."""

import json
import random

import pytest

from rig import run_on_rig
from support.runs import VERIFY

pytestmark = pytest.mark.rig

HEADER = """
import os, pathlib, subprocess, threading, time

ON_THE_DEVICE = pathlib.Path(os.environ["RIG_ROOT"], "0/data/local/tmp")
"""

DROPPING = """
def drop_once_it_has_begun(folder):
    def drop():
        while not any(path.stat().st_size for path in folder.iterdir()):
            time.sleep(0.001)
        subprocess.run(["adb", "disconnect", os.environ["RIG_SERIAL"]], check=True)

    threading.Thread(target=drop, daemon=True).start()

def large(path):
    with open(path, "wb") as file:
        file.truncate(400 * 10**6)
    return path
"""


def verify(folder, tests):
    (folder / "test_a.py").write_text(HEADER + tests)
    run = run_on_rig([*VERIFY, "test_a.py", "--report-dir=out"], cwd=folder, timeout=120)
    return run, json.loads((folder / "out/evidence.json").read_text())


def outcomes(evidence):
    """The rig has no audit limit to lift and no screen to wake, so only the transfers are of interest."""
    changes = [(change["action"], change["outcome"]) for change in evidence["changes"]]
    return [change for change in changes if change[0] in ("push", "pull")]


def first_failed(evidence):
    return next(one["command"] for one in evidence["commands"] if one["error"] and one["counts"])


def test_files_go_there_and_back_unchanged(tmp_path):
    sizes = (0, 64 * 1024, 3 * 10**6 + 1)
    for size in sizes:
        (tmp_path / f"{size}.bin").write_bytes(random.Random(size).randbytes(size))
    tests = f"""
def test_a(device):
    for size in {sizes}:
        name = f"new folder/it's $HOME, é {{size}}"
        device.push(f"{{size}}.bin", f"/data/local/tmp/{{name}}", mode="0640")
        assert (ON_THE_DEVICE / name).read_bytes() == pathlib.Path(f"{{size}}.bin").read_bytes()
        assert (ON_THE_DEVICE / name).stat().st_mode & 0o777 == 0o640
        device.pull(f"/data/local/tmp/{{name}}", f"back/{{size}}.bin")
"""
    run, evidence = verify(tmp_path, tests)
    assert run.last_line == "RESULT PASS", run.stdout
    assert outcomes(evidence) == [("push", "done"), ("pull", "done")] * 3
    for size in sizes:
        assert (tmp_path / f"back/{size}.bin").read_bytes() == (tmp_path / f"{size}.bin").read_bytes()


def test_a_refusal_gives_adbds_reason(tmp_path):
    (tmp_path / "a.bin").write_bytes(bytes(5 * 10**6))
    tests = """
def test_push(device):
    device.push("a.bin", "/usr/a.bin")

def test_pull(device):
    (ON_THE_DEVICE / "private").touch(0o600)
    device.pull("/data/local/tmp/private", "private")
"""
    run, evidence = verify(tmp_path, tests)
    assert run.last_line == "RESULT FAIL"
    push, pull = (check["message"] for check in evidence["checks"] if check["status"] == "FAIL")
    assert "Read-only file system" in push
    assert "Permission denied" in pull
    assert not (tmp_path / "private").exists()


def test_a_push_that_loses_its_connection_fails(tmp_path):
    tests = """
def test_a(device):
    drop_once_it_has_begun(ON_THE_DEVICE)
    device.push(large("a.bin"), "/data/local/tmp/a.bin")
"""
    run, evidence = verify(tmp_path, DROPPING + tests)
    (tmp_path / "a.bin").unlink()
    assert run.last_line == "RESULT FAIL"
    assert first_failed(evidence).startswith("adb push ")
    assert outcomes(evidence) == [("push", "begun")]


def test_a_pull_that_loses_its_connection_fails_and_leaves_the_hosts_file(tmp_path):
    (back := tmp_path / "back").mkdir()
    (back / "a.bin").touch()
    tests = """
def test_a(device):
    large(ON_THE_DEVICE / "a.bin")
    drop_once_it_has_begun(pathlib.Path("back"))
    device.pull("/data/local/tmp/a.bin", "back/a.bin")
"""
    run, evidence = verify(tmp_path, DROPPING + tests)
    assert run.last_line == "RESULT FAIL"
    assert first_failed(evidence).startswith("adb pull ")
    assert outcomes(evidence) == [("pull", "begun")]
    assert [(path.name, path.stat().st_size) for path in back.iterdir()] == [("a.bin", 0)]
