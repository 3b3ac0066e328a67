"""What 0.1.0 stored must still open. A sample is never edited: a new format gets a new folder."""

import json
import os
import re
import shutil
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.model.record import Status
from adbgate.reports.stored_report import read_report
from adbgate.run.bundled import BUNDLED
from adbgate.session.recording.files import load as load_recording
from adbgate.spec.loading import load_spec
from adbgate_cli.commands import gate
from adbgate_cli.drafting.snapshot import read_snapshot
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build, Deployment, Verified
from adbgate_fake import ProfileError, load_profile, profile_from

V1 = Path(__file__).with_name("v1")
RUNS = V1 / "runs"
"""Whole runs, as commit dbda51b wrote them for a fake that it took for a real device."""
BUILD_ID = "20261225T075812Z-23fbf062"
JAR = "out/target/product/vsoc_x86_64/system/framework/services.jar"
ARTIFACTS = {JAR: "92450db78e61d06916da36fabb28ae62294dce411ecf7d0f4e886cd17c423f85"}
SOURCES = {
    "frameworks/base": "9f286f9c8e336f00c7619e8ae65972cde74393f8",
    "system/sepolicy": "431cc935040b30aa69daa7aaf7832bc104fee548",
}
FINGERPRINT = "adbgate/fake_phone/fake:17/SYNTHETIC/1:userdebug/test-keys"


@pytest.fixture
def feature(tmp_path):
    made = Feature(tmp_path, "dev-sidebar")
    shutil.copytree(V1, made.state)
    return made


def outcomes(record):
    """The line of an N/A now also says what its condition asked."""
    return sorted(
        (c.device, c.subject, c.status, c.cause, c.status == "N/A" or c.message) for c in record.checks
    )


def test_a_spec_opens():
    spec = load_spec(V1 / "verify.toml")
    assert spec.name == "dev-sidebar"
    assert [(w.process, w.reason, w.expires) for w in spec.waivers.values()] == [
        ("org.example.noisy", "a known crash", date(9999, 12, 31))
    ]
    assert [check.name for check in spec.checks] == [
        "property persist.sidebar.enabled",
        "setting global sidebar_enabled",
        "device_config sidebar width",
        "flag com.android.sidebar.flags.panel",
        "process old_sidebard",
        "init service logd",
        "file /system/etc/sidebar.conf",
        "selinux",
        "service sidebar",
        "sidebar answers isEnabled()",
        "package com.android.sidebar",
        "memory of system_server",
        "layer Sidebar",
        "command `sidebarctl status`",
        "denials for sidebar_app",
    ]


def test_a_profile_opens():
    profile = load_profile(V1 / "profile.toml")
    assert (profile.serial, profile.expect, profile.adb_remount) == ("sample-1", "FAIL", "ready")
    assert profile.properties["persist.sidebar.enabled"] == "true"
    assert profile.settings == {"global.sidebar_enabled": "1"}
    assert profile.device_config == {"sidebar.width": "64"}
    assert (profile.services["sidebar"], profile.services.get("DockObserver")) == (
        "android.os.ISidebar",
        None,
    )
    assert profile.processes["sidebard"].pid == 900
    assert profile.files["/system/etc/sidebar.conf"].content == b"width=64\n"
    assert [(log.at, log.buffer) for log in profile.logs] == [("150.25", "crash")]
    assert [(c.run, c.stdout.decode()) for c in profile.commands] == [("sidebarctl status", "ready <é>\n")]
    assert [(f.command, f.kind, f.times, f.status) for f in profile.faults] == [
        ("^sidebarctl reset", "error", 1, 3)
    ]


def test_a_snapshot_opens():
    snapshot = read_snapshot(V1 / "snapshot.json")
    assert (len(snapshot.services), snapshot.services["sidebar"]) == (12, "android.os.ISidebar")
    assert snapshot.packages == ["android", "com.android.sidebar", "com.android.stock0", "com.android.stock1"]
    assert snapshot.properties["persist.sys.boot.reason.history"] == "reboot,90\nshutdown,10"
    assert snapshot.init_services == {"logd": "running"}


def test_evidence_opens():
    evidence = read_report(V1 / "evidence.json")
    assert (evidence.result, evidence.source, evidence.suite.name) == ("FAIL", "device", "dev-sidebar")
    assert {d.name: d.fingerprint for d in evidence.devices} == dict.fromkeys(
        ("sample-1", "sample-2"), FINGERPRINT
    )
    assert Counter(check.status for check in evidence.checks) == {"PASS": 31, "FAIL": 3, "N/A": 2}
    assert [(c.device, c.subject, c.cause, c.seen) for c in evidence.checks if c.status is Status.FAIL] == [
        ("sample-2", "property persist.sidebar.enabled", "mismatch", '"false"'),
        ("sample-2", "selinux", "query_failed", "exit status 1: synthetic failure"),
        ("sample-2", "denials for sidebar_app", "mismatch", "1 denial"),
    ]
    assert [waiver.covered for waiver in evidence.waivers] == [
        ["org.example.noisy: java.lang.IllegalStateException: synthetic crash"]
    ]
    assert {c.stdout for c in evidence.commands if c.command == "sidebarctl status"} == {"ready <é>\n"}


def test_a_recording_replays_to_the_evidence_of_its_run(project):
    shutil.copy(V1 / "verify.toml", project.path)
    project.verify("verify.toml", f"--replay={V1 / 'recording.json'}").ends("FAIL")
    replayed = read_report(project.path / "reports/latest")
    assert replayed.source == "replay"
    assert outcomes(replayed) == outcomes(read_report(V1 / "evidence.json"))


def gated(capsys, *words):
    status = gate.run([str(word) for word in words])
    return status, capsys.readouterr().out.splitlines()[-1]


def test_a_report_opens_and_meets_the_gate(capsys):
    chain = read_report(V1 / "report.html").chain
    assert (chain.build_id, chain.sources, chain.artifacts) == (BUILD_ID, SOURCES, ARTIFACTS)
    demands = [f"--suite={V1 / 'verify.toml'}", "--chain", f"--fingerprint={FINGERPRINT}"]
    assert gated(capsys, V1 / "report.html", *demands) == (0, "RESULT PASS")


@pytest.mark.parametrize("name", ["sidebar", "appfunctions", "aohp", "aohp-security"])
def test_a_report_of_a_bundled_suite_meets_the_gate(capsys, name):
    stored = RUNS / f"{name}.evidence.json"
    gate.run([str(stored), f"--suite={name}"])
    said = capsys.readouterr().out
    assert (said.splitlines()[-1], "(see --suite)" in said) == (f"RESULT {read_report(stored).result}", False)


def test_a_report_of_a_folder_meets_the_gate_by_the_rule_of_its_release(project, capsys):
    """That release waived a baseline check, passed over a mistyped spec, and hashed only Python and specs."""
    files = json.loads((RUNS / "folder.files.json").read_text())
    project.write({f"folder/{name}": text for name, text in files.items()})
    words = RUNS / "folder.evidence.json", f"--suite={project.path / 'folder'}"
    assert gated(capsys, *words) == (0, "RESULT PASS")
    project.write({"folder/unused.py": ""})
    assert gated(capsys, *words) == (1, "RESULT INCOMPLETE")


def test_a_suite_with_a_new_meaning_does_not_take_old_reports(capsys, monkeypatch):
    monkeypatch.setitem(BUNDLED, "sidebar", replace(BUNDLED["sidebar"], identity="0" * 64))
    assert gated(capsys, RUNS / "sidebar.evidence.json", "--suite=sidebar") == (1, "RESULT INCOMPLETE")
    assert gated(capsys, RUNS / "aohp.evidence.json", "--suite=aohp") == (0, "RESULT PASS")


@pytest.mark.parametrize("name", ["sidebar", "appfunctions", "aohp", "aohp-security"])
def test_a_recording_of_a_bundled_suite_replays(project, name):
    recorded = read_report(RUNS / f"{name}.evidence.json")
    project.verify(name, f"--replay={RUNS / name}.recording.json").ends(recorded.result)
    replayed = read_report(project.path / "reports/latest")
    assert [line[:3] for line in outcomes(replayed)] == [line[:3] for line in outcomes(recorded)]


def test_a_recording_of_the_log_as_text_replays_to_corrected_results(project):
    shutil.copy(RUNS / "logs.toml", project.path)
    run = project.verify("logs.toml", f"--replay={RUNS / 'logs.recording.json'}").ends("FAIL")
    assert [line[:4] for line in run.checks[3:]] == ["PASS", "FAIL", "FAIL", "PASS", "PASS"], str(run)


def test_the_records_of_a_tree_open(feature):
    assert Build.load(feature) == Build(
        id=BUILD_ID,
        finished_at="2026-12-25T07:58:12+00:00",
        full=False,
        config="32f3618955ce3bd19f2477b6e42eb875749fd7ed63bc5b91465fc83e180aa952",
        sources=SOURCES,
        artifacts=ARTIFACTS,
        device_paths={JAR: "/system/framework/services.jar"},
        log=f".adbgate/features/dev-sidebar/logs/build-{BUILD_ID}.log",
    )
    noted = {
        "baseline": "1798185493.291841378",
        "pushed_boot_id": "ac3e4f5e-4c09-413d-9ff3-35a1aa8149ed",
        "boot_id": "45097152-71f7-4de8-a557-ac1e995019db",
    }
    assert Deployment.load(feature) == Deployment(
        build_id=BUILD_ID, finished_at="2026-12-25T07:58:13+00:00", devices={"sample-1": noted}
    )
    assert Verified.load(feature) == Verified(
        build_id=BUILD_ID, sources=SOURCES, report="reports/20261225T075813Z-2d107671"
    )


READERS = {
    "verify.toml": lambda path, _: load_spec(path),
    "profile.toml": lambda path, _: load_profile(path),
    "recording.json": lambda path, _: load_recording(str(path)),
    "snapshot.json": lambda path, _: read_snapshot(path),
    "evidence.json": lambda path, _: read_report(path),
    "report.html": lambda path, _: read_report(path),
    "build.json": lambda _, feature: Build.load(feature),
    "deploy.json": lambda _, feature: Deployment.load(feature),
    "verify.json": lambda _, feature: Verified.load(feature),
}


def with_version(path, version, later_key=False):
    toml = path.suffix == ".toml"
    more = ("\nlater = 1" if toml else ', "later": 1') * later_key
    text, count = re.subn(r'(format_version"?(?: =|:) )1', rf"\g<1>{version}{more}", path.read_text("utf-8"))
    assert count == 1
    path.write_text(text, "utf-8")


@pytest.mark.parametrize("name", sorted(path.name for path in V1.glob("*.*")))
def test_a_newer_format_is_refused_as_newer(feature, name):
    with_version(path := feature.state / name, 99, later_key=True)
    why = f"{re.escape(name)}.* has format_version 99, and this adbgate reads up to [123]: upgrade \\w+$"
    with pytest.raises((Refused, ProfileError), match=why):
        READERS[name](path, feature)


@pytest.mark.parametrize("version", ["0", "true", "1.0"])
@pytest.mark.parametrize("name", READERS)
def test_a_version_that_never_was_is_refused(feature, name, version):
    with_version(path := feature.state / name, version)
    with pytest.raises((Refused, ProfileError), match="format_version"):
        READERS[name](path, feature)


@pytest.mark.parametrize("name", READERS)
def test_a_named_pipe_is_refused_and_not_waited_for(feature, name):
    (path := feature.state / name).unlink()
    os.mkfifo(path)
    with pytest.raises((Refused, ProfileError), match="is not a file"):
        READERS[name](path, feature)


def test_a_build_record_with_a_path_that_is_no_text_is_damaged(feature):
    path = Build.path(feature)
    path.write_text(path.read_text().replace('"/system/framework/services.jar"', "7"))
    with pytest.raises(Refused, match=r"is damaged \(device_paths has the wrong type\)"):
        Build.load(feature)


def test_a_profile_need_not_state_its_version():
    assert profile_from({}).format_version == 1
