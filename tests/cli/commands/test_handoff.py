import hashlib
import json
import os
import re
import shutil
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.history.handoff.gathering import gather
from adbgate.history.handoff.packing import write_zip
from adbgate.model.record import Attachment, Chain
from adbgate.reports.folder import ReportFolder
from adbgate.reports.stored_report import read_report
from adbgate_cli.commands import handoff
from support import records
from support.records import write_reports
from support.runs import ADBGATE, CHECKOUT

V1 = CHECKOUT / "tests/formats/v1"
REPORTS = {"report.html", "evidence.json", "junit.xml"}
FAILS = '[[service]]\nname = "panel"\n'
LOG = "attachments/log.txt"


def hand_over(project, *words, cwd="."):
    """Packs a report, and unpacks it where the project is no more."""
    run = project.run(*ADBGATE, "handoff", *words, f"--output={project.path / 'a.zip'}", cwd=cwd)
    assert run.status == 0, str(run)
    shutil.rmtree(project.path / "work", ignore_errors=True)
    shutil.unpack_archive(project.path / "a.zip", project.path / "unpacked")
    return run


def repeated(project, target):
    """Runs the page's command that has this option, and gives the run with its record."""
    page = (project.path / "unpacked/HANDOFF.md").read_text("utf-8")
    (command,) = re.findall(rf"^.*adbgate verify .*{target}.*$", page, re.MULTILINE)
    env = {"PATH": project.search_path, "ANDROID_SERIAL": None}
    run = project.run("sh", "-c", command, env=env, cwd="unpacked")
    reports = sorted((project.path / "unpacked").glob("**/reports/latest"))
    assert len(reports) == 1, str(run)
    return read_report(reports[0])


def outcome(record):
    # An older report has neither.
    suite = replace(record.suite, loaded=record.suite.loaded or [], check_files={})
    return record.result, suite, [(check.id, check.status, check.cause) for check in record.checks]


def repeats(project, *targets):
    for target in targets:
        assert outcome(repeated(project, target)) == outcome(read_report(project.path / "a.zip"))


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def packed(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and gives the zip's files and what was printed."""
    monkeypatch.chdir(tmp_path)

    def pack(*words):
        assert handoff.run([*map(str, words), "--output=a.zip"]) == 0
        with zipfile.ZipFile("a.zip") as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        os.replace("a.zip", "last.zip")
        return files, capsys.readouterr().out

    return pack


def stored(folder, record=None, log=b"a line\n"):
    """A failed run's folder, with one attachment."""
    record = record or records.failing()
    attached = Attachment(path=LOG, sha256=sha256(log), size=len(log), kind="log", title="the log")
    record.checks[2].attachments = [attached]
    record.suite.files = {k: v for k, v in record.suite.files.items() if k != "test_sidebar.py"}
    write_reports(ReportFolder.create(str(folder)), record)
    (folder / LOG).parent.mkdir(exist_ok=True)
    (folder / LOG).write_bytes(log)
    return folder


def test_a_failure_repeats_from_the_zip_alone(project):
    project.write(
        {
            "work/my checks/verify.toml": FAILS + '[[file]]\npath = "/a"\nsame_as = "../out/a.jar"\n'
            '[[command]]\nrun = "log -t Panel starting"\n[[package]]\nname = "a.b"\nif_missing = "skip"\n',
            "work/out/a.jar": "jar",
            "work/out/private.key": "key",
            "work/w.toml": '[[waiver]]\ncheck = "package a.b"\nreason = "r"\nexpires = 9999-01-01\n',
            "work/far/.keep": "",
        }
    )
    options = "--record=far/r.json", "--waivers=w.toml", "--since=5", "--wait=0.5", "--report-dir=out/r"
    project.verify("sidebar", "my checks/verify.toml", *options, cwd="work").ends("FAIL")
    run = hand_over(project, "work/out/r/report.html")
    assert "left out" not in run.stdout
    assert "recording: every answer" in run.stdout
    assert not list(project.path.glob("unpacked/**/private.key"))
    attached = {each.path: each.sha256 for each in read_report(project.path / "a.zip").all_attachments()}
    assert (
        attached == {path: sha256((project.path / "unpacked" / path).read_bytes()) for path in attached} != {}
    )
    repeats(project, "--replay", "--serial")
    again = repeated(project, "--serial")
    assert (again.options.since, again.options.wait, again.waivers[0].covered) == ("5", 0.5, ["package a.b"])


@pytest.mark.exhaustive
@pytest.mark.parametrize("ini", ["[project]\nname = 'private'\n", "[tool.pytest]\npythonpath = ['lib']\n"])
def test_a_python_suite_repeats_with_its_helpers_data_and_settings(project, ini):
    test = """
        from pathlib import Path
        import helper
        def test_a(device, above):
            assert device.service(Path("t/checks/wanted.txt").read_text()).registered
        def test_b(device):
            assert device.service(helper.NAME).registered
    """
    files = {
        "pyproject.toml": ini,
        "conftest.py": "import pytest\n@pytest.fixture\ndef above(): pass",
        f"{'lib' if 'lib' in ini else 't/checks'}/helper.py": "NAME = 'panel'",
        "t/checks/test_a.py": test,
        "t/checks/wanted.txt": "sidebar",
    }
    project.write({f"work/{name}": text for name, text in files.items()})
    project.pytest("t/checks", "--record=r.json", cwd="work").ends("FAIL").shows("SUMMARY PASS=4 FAIL=1")
    hand_over(project, "work/reports/latest")
    project.write(
        {"conftest.py": "raise SystemExit('above the zip')", "pytest.ini": ""} if "lib" in ini else {}
    )
    repeats(project, "--replay", "--serial")


@pytest.mark.exhaustive
def test_a_run_on_a_fake_and_its_replay_repeat(project):
    project.write({"work/a/p.toml": 'extends = "../b.toml"', "work/b.toml": 'extends = "service-missing"'})
    project.verify("--fake-device=healthy", "--fake-device=a/p.toml", "--record=r.json", cwd="work").ends(
        "FAIL"
    )
    hand_over(project, "reports/latest", cwd="work")
    repeats(project, "--replay", "--fake-device")
    repeated(project, "--replay")
    (project.path / "a.zip").unlink()
    (project.path / "unpacked").rename(project.path / "work")
    hand_over(project, "work/reports/latest")
    repeats(project, "--replay")


def test_gate_compare_and_summary_say_of_the_zip_what_they_say_of_the_folder(project):
    project.write({"verify.toml": '[[service]]\nname = "sidebar"'})
    project.verify("verify.toml", "--report-dir=out", "--record=r.json").ends("PASS")
    hand_over(project, "out")
    project.run(*ADBGATE, "gate", "a.zip", "--suite=unpacked/suite/verify.toml").ends("PASS")
    for words in ("gate {}", "gate {} --suite=verify.toml", "compare out {}", "summary {}"):
        folder, zipped = (project.run(*ADBGATE, *words.format(name).split()) for name in ("out", "a.zip"))
        assert zipped == replace(folder, stdout=folder.stdout.replace("report: out", "report: a.zip"))


def test_the_files_of_a_run_are_found_where_they_moved_and_left_out_once_they_change(project, packed):
    project.write({"old/s/verify.toml": FAILS, "old/s/verify2.toml": FAILS, "old/x/.keep": ""})
    project.verify("s", "--record=x/r.json", "--report-dir=a/b/c/out", cwd="old").ends("FAIL")
    project.verify("s", "--record=x/other.json", cwd="old").ends("FAIL")
    os.rename("old", "new")
    out = "new/a/b/c/out"
    assert packed(out)[0].keys() >= {"recording.json", "suite/s/verify.toml", "suite/s/verify2.toml"}

    os.rename("new/x/r.json", "kept.json")
    shutil.copy("new/x/other.json", "new/x/r.json")
    project.write({"new/s/verify.toml": "# edited"})
    files, said = packed(out)
    assert not files.keys() & {"recording.json", "suite/s/verify.toml"}
    for text in (said, files["HANDOFF.md"].decode()):
        assert "left out: suite/s/verify.toml has changed since the run" in text
        assert "left out: the recording r.json has changed since the run" in text
    assert packed(out, "--recording=kept.json")[0]["recording.json"] == Path("kept.json").read_bytes()
    with pytest.raises(Refused, match="is not the file that this run recorded"):
        packed(out, "--recording=new/x/other.json")


def test_a_later_run_in_the_folder_does_not_get_the_earlier_recording(project, packed):
    project.verify("--record=r.json", "--report-dir=out").ends("PASS")
    note = Path("out/.origin.json").read_bytes()
    project.verify("--report-dir=out").ends("PASS")
    assert set(os.listdir("out")) == REPORTS
    for content in (note, note[:50], b"[]"):
        Path("out/.origin.json").write_bytes(content)
        assert packed("out")[0].keys() == {*REPORTS, "HANDOFF.md"}


def test_a_report_of_the_first_release_repeats(project):
    project.write({"work/features/x/verify.toml": (V1 / "verify.toml").read_text("utf-8")})
    shutil.copy(V1 / "evidence.json", project.path / "work")
    run = hand_over(project, "evidence.json", f"--recording={V1 / 'recording.json'}", cwd="work")
    run.shows("written anew from the record: report.html", "unproven: recording.json")
    assert (project.path / "unpacked/evidence.json").read_bytes() == (V1 / "evidence.json").read_bytes()
    repeats(project, "--replay")


@pytest.mark.parametrize("report", sorted(V1.glob("runs/*.evidence.json")), ids=lambda path: path.name)
def test_each_report_of_the_first_release_comes_back_from_its_zip(packed, report):
    packed(report)
    assert read_report(Path("last.zip")) == read_report(report)


def test_what_is_named_must_be_of_the_run(packed, tmp_path):
    report = shutil.copy(V1 / "evidence.json", tmp_path)
    files, said = packed(report)
    assert "the suite dev-sidebar was not found" in said
    assert b"adbgate verify SUITE --serial=sample-2" in files["HANDOFF.md"]
    assert "suite/verify.toml" in packed(report, f"--suite={V1 / 'verify.toml'}")[0]
    whys = {
        f"--suite={V1 / 'runs/logs.toml'}": "is not this run's suite",
        f"--recording={V1 / 'runs/sidebar.recording.json'}": "is of another run",
        f"--recording={report}": "is not a recording",
        "--recording=gone": "cannot be read",
    }
    for option, why in whys.items():
        with pytest.raises(Refused, match=why):
            packed(report, option)


def test_a_chain_comes_with_the_end_of_its_own_builds_log(packed, tmp_path):
    report = shutil.copy(V1 / "report.html", tmp_path)
    chain = read_report(Path(report)).chain
    assert "no build log" in packed(report)[1]
    (logs := tmp_path / ".adbgate/features/dev-sidebar/logs").mkdir(parents=True)
    (logs / f"build-{chain.build_id}.log").write_bytes(b"early\n" * 100_000 + b"the end\n")
    (logs / "build-99990101T000000Z-00000000.log").write_text("later")
    files, _ = packed(report)
    assert re.fullmatch(rb"(?s)\[the first \d+ bytes .{262144,262244}the end\n", files["build.log"])
    assert json.loads(files["chain.json"])["sources"] == chain.sources


def test_with_no_build_the_log_is_of_the_last_attempt_before_the_run(packed, tmp_path):
    chain = Chain(feature="f")
    chain.checks = chain.links()
    (logs := tmp_path / ".adbgate/features/f/logs").mkdir(parents=True)
    for day in ("0101", "0201", "0401"):
        (logs / f"build-2026{day}T000000Z-00.log").write_text(day)
    assert packed(stored(tmp_path / "out", records.failing(chain=chain)))[0]["build.log"] == b"0201"
    (logs / "build-20260202T000000Z-00.log").symlink_to(tmp_path / "out/junit.xml")
    assert "build.log" not in packed("out")[0]
    chain.feature = "../features/f"
    assert "build.log" not in packed(stored(tmp_path / "out", records.failing(chain=chain)))[0]


@pytest.mark.parametrize("name", ["", "report.html", "evidence.json"])
def test_any_form_of_a_report_brings_its_own_files_and_no_others(packed, tmp_path, name):
    out = stored(tmp_path / "out")
    (out / "attachments/stray.txt").touch()
    files, said = packed(out / name)
    assert "whatever any app logged" in said
    assert "whatever any app logged" in files.pop("HANDOFF.md").decode()
    assert files == {each: (out / each).read_bytes() for each in (*REPORTS, LOG)}


def test_a_report_of_another_run_beside_the_named_one_is_not_packed(packed, tmp_path):
    stored(tmp_path / "out", records.passing())
    shutil.copy(stored(tmp_path / "failed") / "report.html", "out")
    assert "evidence.json, which is damaged or of another run" in packed("out/report.html")[1]
    assert read_report(Path("last.zip")).result == "FAIL"
    with pytest.raises(Refused, match="do not hold the same record"):
        packed("out")


@pytest.mark.parametrize(
    ("replace_with", "why"),
    [
        (lambda path: None, "is missing"),
        (lambda path: path.write_text("A LINE\n"), "has changed since the run"),
        (lambda path: path.symlink_to("../../same.txt"), "is a link that leads out"),
        (os.mkfifo, "cannot be read"),
    ],
)
def test_an_attachment_that_is_not_the_runs_is_left_out(packed, tmp_path, replace_with, why):
    (path := stored(tmp_path / "out") / LOG).rename("same.txt")
    replace_with(path)
    files, said = packed("out")
    assert LOG not in files
    assert f"left out: {LOG} {why}" in said
    assert f"left out: {LOG} {why}" in files["HANDOFF.md"].decode()


def test_an_edited_record_packs_nothing_that_it_has_no_hash_of(packed, tmp_path):
    Path("suite").mkdir()
    Path("suite/a.toml").write_text("a")
    Path("secret").write_text("secret")
    record = records.failing()
    record.suite.files = {
        "a.toml": sha256(b"a"),
        "../secret": "0" * 64,
        "../../../../../../../..": "",
        "\0": "",
    }
    record.suite.files[str(tmp_path / "secret")] = sha256(b"secret")
    files, said = packed(stored(tmp_path / "out", record))
    assert (b"a" in files.values(), b"secret" in files.values()) == (True, False)
    assert "secret has changed since the run" in said
    assert not any(".." in name or name.startswith("/") for name in files)

    evidence = Path("out/evidence.json")
    evidence.write_text(evidence.read_text().replace(LOG, "attachments/../../secret"))
    with pytest.raises(Refused, match="not a plain path"):
        packed(evidence)


def test_the_output_replaces_nothing(packed, tmp_path):
    packed(stored(tmp_path / "out"))
    before = Path("last.zip").read_bytes()
    Path("link.zip").symlink_to("gone.zip")
    whys = {
        "last.zip": "exists already",
        "link.zip": "exists already",
        "out/junit.xml": r"ends in \.zip",
        "": r"ends in \.zip",
        "out/attachments/a.zip": "among the run's attachments",
        "gone/a.zip": "was not written: No such file",
    }
    for output, why in whys.items():
        with pytest.raises(Refused, match=why):
            handoff.run(["out", f"--output={output}"])
    with pytest.raises(Refused, match="is a zip already"):
        packed("last.zip")
    assert Path("last.zip").read_bytes() == before
    assert handoff.run(["out", "--output=out/a.zip"]) == 0
    assert read_report(Path("out/a.zip")) == read_report(Path("out"))


def test_a_write_that_fails_half_way_leaves_nothing(project):
    stored(project.path / "out", log=os.urandom(2**20))
    limited = "sh", "-c", 'ulimit -f 500; exec "$@"', "sh"
    project.run(*limited, *ADBGATE, "handoff", "out", "--output=a.zip").refused(
        "was not written: File too large"
    )
    assert os.listdir(project.path) == ["out"]


def test_a_file_that_changes_after_it_was_checked_leaves_nothing(tmp_path):
    gathered = gather(stored(tmp_path / "out"), [], None)
    (tmp_path / "out" / LOG).write_text("another run's")
    with pytest.raises(Refused, match="changed while it was being packed"):
        write_zip(gathered, tmp_path / "a.zip")
    assert os.listdir(tmp_path) == ["out"]


def test_a_large_attachment_is_never_held_whole(tmp_path):
    out = stored(tmp_path / "out", log=bytes(2**25))
    tracemalloc.start()
    try:
        handoff.run([str(out), f"--output={tmp_path / 'a.zip'}"])
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.getinfo(LOG).file_size == 2**25
