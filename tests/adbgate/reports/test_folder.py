import errno
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from freezegun import freeze_time

from adbgate.model.record import RunOptions
from adbgate.model.verdict import decide
from adbgate.reports.evidence import load_evidence
from adbgate.reports.evidence_json import evidence_in_html
from adbgate.reports.folder import ReportFolder
from support import records
from support.records import write_reports

NAMES = ["evidence.json", "junit.xml", "report.html"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return json.loads(text)["result"]
    if path.suffix == ".xml":
        return ElementTree.fromstring(text).find(".//property[@name='adbgate.result']").get("value")
    return re.search('<meta name="adbgate-result" content="(.*?)">', text)[1]


def results(folder: Path) -> list[str]:
    return [result(path) for path in folder.iterdir() if path.is_file()]


def test_a_new_folder_is_named_for_the_time_in_utc():
    with freeze_time("2026-03-01 23:30:05.25-02:00"):
        folder = ReportFolder.create(None)
    assert folder.started_at == "2026-03-02T01:30:05.250+00:00"
    assert re.fullmatch("20260302T013005Z-[0-9a-f]{8}", folder.run_id)
    assert folder.path == Path.cwd() / "reports" / folder.run_id


def test_runs_of_one_instant_get_a_folder_each_and_latest_follows():
    with freeze_time("2026-03-01"):
        first, second = ReportFolder.create(None), ReportFolder.create(None)
    assert sorted(os.listdir("reports")) == sorted([first.run_id, second.run_id, "latest"])
    assert os.readlink("reports/latest") == second.run_id


@pytest.mark.parametrize("name", ["latest", "latest/notes.txt"])
def test_a_real_latest_is_moved_aside(name):
    mine = Path("reports", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    folder = ReportFolder.create(None)
    assert os.readlink("reports/latest") == folder.run_id
    assert Path("reports", name.replace("latest", f"latest.before-{folder.run_id}")).read_text() == "mine"


def test_a_named_folder_is_used_exactly():
    assert ReportFolder.create("a/b").path == Path.cwd() / "a/b"
    assert os.listdir() == ["a"]
    assert sorted(os.listdir("a/b")) == NAMES


@pytest.mark.parametrize("name", ["", "file", "file/below"])
def test_a_name_that_cannot_be_a_folder_is_refused(name):
    Path("file").touch()
    with pytest.raises(OSError, match=r"empty|file"):
        ReportFolder.create(name)


def test_placeholders_replace_an_older_pass():
    write_reports(ReportFolder.create("out"), records.passing())
    assert results(Path("out")) == ["PASS"] * 3
    folder = ReportFolder.create("out", source="fake")
    assert results(folder.path) == ["INCOMPLETE"] * 3
    text = Path("out/evidence.json").read_text()
    evidence = load_evidence(text)
    assert (evidence.run_id, evidence.source) == (folder.run_id, "fake")
    assert decide(evidence).reasons[0] == "the run did not finish"
    assert evidence_in_html(Path("out/report.html").read_bytes()) == text.encode()
    assert ElementTree.parse("out/junit.xml").find(".//error") is not None


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("step", ["write", "reset"])
def test_one_report_that_cannot_be_written_leaves_no_pass_in_the_others(name, step):
    folder = ReportFolder.create("out")
    write_reports(folder, records.passing())
    (folder.path / name).unlink()
    (folder.path / name).mkdir()
    with pytest.raises(OSError, match=name):
        write_reports(folder, records.passing()) if step == "write" else folder.reset()
    assert results(folder.path) == ["INCOMPLETE"] * 2


def test_a_record_that_cannot_be_rendered_leaves_no_pass():
    with pytest.raises(ValueError, match="JSON"):
        write_reports(ReportFolder.create("out"), records.passing(options=RunOptions(wait=float("nan"))))
    assert results(Path("out")) == ["INCOMPLETE"] * 3


def test_with_no_room_to_write_an_older_pass_is_removed():
    write_reports(ReportFolder.create("out"), records.passing())
    write_reports(ReportFolder.create(None), records.passing())
    script = """
import resource
from adbgate.reports.folder import ReportFolder
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
for name in ("out", None):
    try:
        ReportFolder.create(name)
    except OSError as error:
        print(error.errno)
"""
    printed = subprocess.check_output([sys.executable, "-B", "-c", script], text=True)
    assert printed.split() == [str(errno.EFBIG)] * 2
    assert os.listdir("out") == []
    assert not os.path.lexists("reports/latest")


def test_files_follow_the_umask():
    before = os.umask(0o027)
    try:
        write_reports(ReportFolder.create("out"), records.passing())
    finally:
        os.umask(before)
    assert [Path("out", name).stat().st_mode & 0o777 for name in NAMES] == [0o640] * 3


def test_runs_side_by_side_leave_whole_files_and_no_litter():
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda name: write_reports(ReportFolder.create(name), records.failing()), ["out", None] * 12
            )
        )
    assert results(Path("out")) == results(Path("reports/latest")) == ["FAIL"] * 3
    assert len(os.listdir("reports")) == 13


def test_heavy_modules_load_only_for_the_final_page_and_pytest_never():
    script = """
import sys
from adbgate.model.record import Record
from adbgate.model.verdict import UNFINISHED
from adbgate.reports.folder import ReportFolder
from adbgate_cli.startup import prepare_reports
def heavy():
    print(sorted({"jinja2", "pydantic", "pytest", "_pytest"} & set(sys.modules)))
folder = ReportFolder.create("out")
heavy()
prepare_reports()
heavy()
before = set(sys.modules)
folder.write(Record(source="fake", run_id="r", adbgate_version="1", started_at=""), UNFINISHED)
print(sorted(set(sys.modules) - before))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["[]", "['jinja2']", "[]"]
