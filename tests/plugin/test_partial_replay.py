"""A part of a recorded run, replayed."""

import json
import zipfile
from pathlib import Path

import pytest

from support.runs import ADBGATE, PART_PASSED, open_project, sampled

TESTS = """
    import pathlib, pytest
    def mode(device): return device.getprop("debug.mode")
    def note(name): pathlib.Path(f"ran-{name}").touch()

    def test_plain(device): note("plain"); assert mode(device) == ""
    def test_sets(device): note("sets"); device.shell("setprop debug.mode a"); assert mode(device) == "a"
    @pytest.fixture(scope="module")
    def shared(device): return mode(device)
    def test_fixture(device, shared): device.shell("setprop debug.mode b")
    def test_fails(device): device.log("x"); device.shell("false")
    def test_middle(device, shared): assert (shared, mode(device)) == ("a", "b")
    def test_reboots(device): note("reboots"); device.reboot()
    def test_last(device): device.shell("setprop debug.mode c"); assert mode(device) == "c"
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    with open_project(tmp_path_factory.mktemp("lab")) as lab:
        lab.write({"test_a.py": TESTS})
        lab.verify("test_a.py", "--record=run.json").ends("FAIL").shows("SUMMARY PASS=9 FAIL=1")
    return lab.path / "run.json"


def replay(project, recording, *words, tests=TESTS):
    project.write({"test_a.py": tests})
    return project.verify("test_a.py", f"--replay={recording}", "--partial", *words)


@pytest.mark.parametrize("name", sampled(["plain", "sets", "middle", "reboots", "last"], "middle"))
def test_a_test_gets_its_own_answers(project, recording, name):
    run = replay(project, recording, "-k", name, "-x").ends(PART_PASSED)
    run.shows(f"PASS  test_a.py::test_{name}", "4 passed, 6 deselected", "adbgate: also replayed")
    assert {path.name for path in project.path.glob("ran-*")} - {f"ran-{name}"} <= {"ran-reboots"}


@pytest.mark.exhaustive
def test_the_labs_failure_comes_back(project, recording):
    replay(project, recording, "-k", "fails").ends("FAIL").shows("SUMMARY PASS=3 FAIL=1 SKIP=6")


@pytest.mark.exhaustive
def test_a_question_that_only_another_test_asked_is_not_answered(project, recording):
    edited = TESTS.replace('note("plain");', "mode(device);").replace("test_sets", "test_new")
    run = replay(project, recording, "-k", "plain or new", tests=edited).ends("FAIL")
    run.shows(
        "FAIL  test_a.py::test_plain query failed: asked more often than it was recorded",
        "FAIL  test_a.py::test_new query failed: the recorded run did not have this check",
    )


@pytest.mark.exhaustive
def test_a_left_out_test_that_fails_starts_no_debugger(project, recording):
    edited = TESTS.replace("device.reboot()", "device.reboot(); assert False")
    replay(project, recording, "-k", "last", "--pdb", tests=edited).ends(PART_PASSED)


@pytest.mark.exhaustive
def test_a_left_out_test_that_needs_the_labs_host_is_named(project, recording):
    edited = TESTS.replace("device.reboot()", "open('relay'); device.reboot()")
    run = replay(project, recording, "-k", "last", tests=edited).ends("FAIL")
    run.shows("adbgate: the left-out test_a.py::test_reboots ended early, with FileNotFoundError")


@pytest.mark.exhaustive
def test_a_recording_of_a_part_replays_that_part_and_less(project):
    project.write({"test_a.py": TESTS})
    project.verify("test_a.py", "-k", "sets or last", "--partial", "--record=part.json").ends(PART_PASSED)
    project.run(*ADBGATE, "handoff", "reports/latest", "--output=part.zip")
    with zipfile.ZipFile(project.path / "part.zip") as handoff:
        (page,) = [name for name in handoff.namelist() if name.endswith(".md")]
        assert b"select the same checks and add --partial" in handoff.read(page)
    for selection in ("sets or last", "last"):
        replay(project, "part.json", "-k", selection).ends(PART_PASSED)


@pytest.mark.exhaustive
def test_a_recording_that_names_no_check_is_replayed_whole(project, recording):
    document = json.loads(recording.read_text()) | {"format_version": 2}
    for device in document["devices"]:
        asked = [one for one in device["exchanges"] if one["action"] != "check"]
        device["exchanges"] = [{key: one[key] for key in one.keys() - {"check"}} for one in asked]
    project.write({"old.json": json.dumps(document)})
    project.write({"test_a.py": TESTS})
    run = project.verify("test_a.py::test_middle", "--replay=old.json", "--partial")
    run.ends(PART_PASSED).shows("adbgate: also replayed 6 left-out tests, unjudged: test_a.py::test_plain")


@pytest.mark.exhaustive
def test_a_table_of_what_0_2_0_recorded(project):
    stored = Path(__file__).parents[1] / "formats/v2"
    words = [str(stored / "scenario.toml"), f"--replay={stored / 'scenario.recording.json'}", "--partial"]
    project.verify(*words, "-k", "memory").ends(PART_PASSED)
