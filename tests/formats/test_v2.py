"""What 0.2.0 stored, as commit 79e5bbc wrote it for a fake that it took for a real device."""

import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from adbgate.adb.address import Server, Target
from adbgate.adb.shared_files import shared_file
from adbgate.history.release.release_page import read_release
from adbgate.reports.origin import load_origin
from adbgate.reports.stored_report import read_report
from adbgate_cli.commands import compare, gate, history, summary
from adbgate_cli.drafting.snapshot import read_snapshot
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.lessons import read_lessons
from adbgate_cli.tree.records import Build, Deployment, OpenFailures, Reference, Verified
from adbgate_fake import load_profile
from support.runs import open_project

V2 = Path(__file__).with_name("v2")
BUILD_ID = "20270102T101148Z-57da4b7f"
FAILING = [f"--suite={V2 / 'failing.toml'}", "--tags=smoke", "--accept=known-failures,waivers"]


def printed(capsys, command, *words):
    status = command.run([str(word) for word in words])
    return status, capsys.readouterr().out.splitlines()


def outcomes(record):
    """The id of a table that types no longer holds the text."""
    return sorted((check.id.removesuffix(" hello"), check.status, check.cause) for check in record.checks)


@pytest.mark.parametrize(
    ("report", "demands", "result"),
    [
        ("scenario", [f"--suite={V2 / 'scenario.toml'}"], "PASS"),
        ("scenario/report.html", [f"--suite={V2 / 'scenario.toml'}"], "PASS"),
        ("scenario/evidence.json", [], "INCOMPLETE"),
        ("soak", [], "PASS"),
        ("two-names", [], "PASS"),
        ("two-names", ["--devices=2"], "INCOMPLETE"),
        ("tree/evidence.json", [f"--suite={V2 / 'tree/verify.toml'}", "--chain"], "PASS"),
        ("handoff.zip", FAILING, "FAIL"),
    ],
)
def test_a_report_gates_as_it_did(capsys, report, demands, result):
    status, lines = printed(capsys, gate, V2 / report, *demands)
    assert (status, lines[-1]) == (result != "PASS", f"RESULT {result}")


def test_evidence_opens_whole():
    scenario, soak = read_report(V2 / "scenario"), read_report(V2 / "soak")
    assert [(change.action, change.what, change.outcome) for change in scenario.changes[:3]] == [
        ("root", "", "done"),
        ("set_property", 'persist.sidebar.mode = "test", which was "own"', "put back"),
        ("set_setting", 'global panel_mode = "test", which was "own"', "put back"),
    ]
    assert [measurement.name for measurement in scenario.measurements] == ["PSS of system_server"]
    assert (soak.soak.rounds, soak.soak.passed) == (2, 2)
    assert [len(device.aliases) for device in read_report(V2 / "two-names").devices] == [1]
    handed_over = read_report(V2 / "handoff.zip")
    assert Counter(check.status for check in handed_over.checks) == {"PASS": 3, "KNOWN": 1, "FAIL": 1}


def test_a_report_s_origin_opens():
    origin = load_origin(V2 / "scenario", read_report(V2 / "scenario"))
    assert origin.suite == ["/srv/sample/scenario.toml"]


def test_reports_compare_and_make_a_history(capsys):
    assert printed(capsys, compare, V2 / "two-names", V2 / "soak")[1][-1].startswith("COMPARE NO REGRESSION")
    status, lines = printed(capsys, history, V2 / "scenario", V2 / "soak", V2 / "handoff.zip", "--json")
    assert (status, json.loads("\n".join(lines))["damaged"]) == (0, [])


def test_a_policy_passes_its_reports(capsys):
    status, lines = printed(capsys, gate, f"--policy={V2 / 'release.toml'}", V2 / "scenario", V2 / "soak")
    assert (status, lines[-1]) == (0, "RESULT PASS")


def test_a_release_page_opens(capsys):
    release = read_release(V2 / "release/report.html")
    assert (release.name, [cell.result for cell in release.cells]) == ("sample release", ["PASS", "PASS"])
    assert "adbgate: PASS" in printed(capsys, summary, V2 / "release")[1][0]


def test_the_next_night_replaces_what_these_wrote(project, capsys):
    release = shutil.copytree(V2 / "release", project.path / "release")
    assert printed(capsys, gate, V2 / "handoff.zip", *FAILING, f"--report-dir={release}")[0] == 1
    assert printed(capsys, history, V2 / "soak", f"--report-dir={release}")[0] == 0
    stored = {file.name: file.read_bytes() for file in (V2 / "release").iterdir()}
    assert {file.name: file.read_bytes() != stored[file.name] for file in release.iterdir()} == dict.fromkeys(
        stored, True
    )
    shutil.copytree(V2 / "scenario", project.path / "out")
    project.verify("--fake-device=service-missing", "--report-dir=out").ends("FAIL")
    assert project.reported("out") == "FAIL"


@pytest.mark.parametrize(("name", "suite"), [("scenario", "scenario.toml"), ("two-names", "sidebar")])
def test_a_recording_replays_to_the_evidence_of_its_run(project, name, suite):
    shutil.copy(V2 / "scenario.toml", project.path)
    project.verify(suite, f"--replay={V2 / name}.recording.json").ends("PASS")
    assert outcomes(read_report(project.path / "reports/latest")) == outcomes(read_report(V2 / name))


def test_a_recording_of_a_wait_flags_a_restart_and_a_reboot_replays(project):
    """On Android 15 each flag took two reboots, and on 16 none."""
    shutil.copy(V2 / "restarts.toml", project.path)
    run = project.verify("restarts.toml", f"--replay={V2 / 'restarts.recording.json'}").ends("PASS")
    run.shows("SUMMARY PASS=10 FAIL=0 SKIP=0")
    reboots = Counter(one["device"] for one in project.evidence()["changes"] if one["action"] == "reboot")
    assert reboots == {"sample-15": 5, "sample-16": 1}


def test_a_handoff_replays_from_its_own_files(project):
    with zipfile.ZipFile(V2 / "handoff.zip") as archive:
        archive.extractall(project.path)
    words = "suite/failing.toml", "--tags=smoke", "--waivers=waivers.toml", "--replay=recording.json"
    project.verify(*words).ends("FAIL")
    assert outcomes(read_report(project.path / "reports/latest")) == outcomes(read_report(V2 / "handoff.zip"))


def test_a_snapshot_opens():
    snapshot = read_snapshot(V2 / "snapshot.json")
    assert (snapshot.format_version, snapshot.root, len(snapshot.packages)) == (2, False, 4)
    assert snapshot.properties["persist.sidebar.mode"] == "own"
    assert "setting" in snapshot.kinds


def test_a_profile_opens():
    profile = load_profile(V2 / "profile.toml")
    assert (profile.serial, [reaction.command for reaction in profile.reactions]) == (
        "sample-1",
        ["^input text"],
    )


def test_the_records_of_a_tree_open(tmp_path):
    feature, source = Feature(tmp_path, "dev-sidebar"), "frameworks/base/services/Sidebar.java"
    shutil.copytree(V2 / "tree", feature.state)
    build, reference = Build.load(feature), Reference.load(feature)
    assert (build.id, list(build.edits)) == (BUILD_ID, [source])
    assert (reference.verified, reference.on_device) == (True, build.on_device)
    assert Deployment.load(feature).devices["sample-1"]["baseline"] == "1798884709.371612453"
    assert Verified.load(feature).sources == build.sources
    assert list(OpenFailures.load(feature).failures) == ["build Sidebar.java:N:#error missing"]
    assert [(lesson.step, lesson.files) for lesson in read_lessons(feature)] == [("build", [source])]


def test_the_values_of_a_journal_go_back(tmp_path, monkeypatch):
    monkeypatch.setenv("ADBGATE_LOCK_DIR", str(tmp_path))
    flag = "com.android.sidebar.flags.panel"
    left = {
        "properties": {"ro.serialno": "SAMPLE1", "persist.sidebar.mode": "second", "debug.panel": "on"},
        "settings": {"global.panel_mode": "test"},
        "device_config": {"sidebar.width": "32"},
        "flags": {flag: {"enabled": False}},
    }
    with open_project(tmp_path, left) as project:
        device = project.device
        target = Target(device.serial, device.serial, Server("127.0.0.1", project.server.port))
        shutil.copy(V2 / "journal.json", shared_file(target, ".left-b478a29f163ca871.json"))
        device.root = True
        project.verify().ends("INCOMPLETE").shows(f"SKIP  {flag} was not put back")
        assert (device.properties["persist.sidebar.mode"], device.properties["debug.panel"]) == ("own", "")
        device.reboot()  # Only that gives running code the flag's old value.
        device.root = True
        project.verify().ends("PASS")
    assert device.settings["global.panel_mode"] == "own"
    assert device.device_config["sidebar.width"] == "64"
    assert device.flags[flag].enabled
    assert not list(tmp_path.glob("*.left-*"))
