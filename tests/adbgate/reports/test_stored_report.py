import os
import shutil
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.model.cause import Cause
from adbgate.model.record import Status, Waiver
from adbgate.reports.folder import ReportFolder
from adbgate.reports.stored_report import MOST_BYTES, read_report
from support import records
from support.records import write_reports

JSON, HTML = "evidence.json", "report.html"


def written(folder, record):
    write_reports(ReportFolder.create(str(folder)), record)
    return folder


def test_the_three_forms_give_one_record(tmp_path):
    record = records.failing()
    record.commands[0].stdout = '<h1>PASS</h1><title>PASS</title><meta name="adbgate-result" content="PASS">'
    evidence = read_report(written(tmp_path, record))
    assert (evidence.result, evidence.commands) == ("FAIL", record.commands)
    assert read_report(tmp_path / JSON) == read_report(tmp_path / HTML) == evidence


def test_junit_may_be_spelled_in_any_way(tmp_path):
    junit = written(tmp_path, records.passing()) / "junit.xml"
    junit.write_text(junit.read_text().replace('value="PASS" />', "value='PASS'></property>"))
    assert "value='PASS'" in junit.read_text()
    assert read_report(tmp_path).result == "PASS"


def test_an_old_page_agrees_with_evidence_that_was_written_anew_from_it(tmp_path):
    page = shutil.copy(Path(__file__).parents[2] / "formats/v2/scenario" / HTML, tmp_path)
    (tmp_path / JSON).write_text(records.as_evidence(read_report(Path(page))))
    assert read_report(tmp_path).result == "PASS"


def test_a_placeholder_is_incomplete(tmp_path):
    assert read_report(ReportFolder.create(str(tmp_path)).path).result == "INCOMPLETE"


@pytest.mark.parametrize(
    ("name", "old", "new", "why"),
    [
        (JSON, '"result": "FAIL"', '"result": "PASS"', "stored result is PASS, but the record gives FAIL"),
        (HTML, '"result": "FAIL"', '"result": "PASS"', "stored result is PASS"),
        (HTML, 'content="FAIL"', 'content="PASS"', 'result tag says "PASS"'),
        (HTML, "<h1>FAIL", "<h1>PASS", 'heading says "PASS"'),
        (HTML, "<h1>FAIL</h1>", "", "lost its heading"),
        (HTML, ">FAIL: sidebar</title>", ">PASS: sidebar</title>", 'title says "PASS"'),
        (HTML, '"host": "lab-7"', '"host": "lab-8"', "do not hold the same record"),
        ("junit.xml", "</testcase>", "", "does not agree"),
        ("junit.xml", 'encoding="utf-8"', 'encoding="utf-9"', "does not agree"),
        ("junit.xml", 'value="FAIL"', 'value="PASS"', "does not agree"),
        (JSON, '"result": "FAIL"', '"result": "PASS", "result": "FAIL"', 'key "result" is repeated'),
        (JSON, '"since": null,', "", "options.since is missing"),
        (JSON, '"status": "FAIL"', '"status": "PASS"', "is PASS, but its cause is crashed"),
        (JSON, '"error": ""', '"error": "lost"', "passed, but its command .* failed"),
        (JSON, '"id": "0.0.0.0:6520/boot"', '"id": "x"', "which is missing"),
        (JSON, '"0.0.0.0:6520/boot"', "", "rests on no command"),
        (JSON, '"id": "service"', '"id": "boot"', "has 2 results"),
        (JSON, '"same_cause_as": ""', '"same_cause_as": "x"', "which did not fail"),
        (JSON, '"answered": true', '"answered": false', "never answered, but has answers"),
        (JSON, '"fake_device": null', '"fake_device": "healthy"', "options name a fake"),
        (JSON, records.FINISHED_AT, "noon", "finished_at is not a time"),
    ],
)
def test_an_edit_is_refused(tmp_path, name, old, new, why):
    file = written(tmp_path, records.failing()) / name
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(Refused, match=why):
        read_report(tmp_path)


@pytest.mark.parametrize("name", [JSON, HTML, "junit.xml"])
def test_a_cut_file_is_refused(tmp_path, name):
    file = written(tmp_path, records.passing()) / name
    size = file.stat().st_size
    for kept in (size - 2, size // 2, 1, 0):
        os.truncate(file, kept)
        with pytest.raises(Refused, match=name):
            read_report(tmp_path)


def test_what_is_no_report_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "binary").write_bytes(b"\xff")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", MOST_BYTES + 1)
    whys = {"": "holds no", "gone": "cannot read", "pipe": "not a file", "binary": "UTF-8", "huge": "256 MiB"}
    for name, why in whys.items():
        with pytest.raises(Refused, match=why):
            read_report(tmp_path / name)


@pytest.mark.parametrize("edit", ['"role": "own",', ""], ids=["changed", "lost"])
def test_a_stored_role_does_not_let_a_waiver_cover_a_baseline_check(tmp_path, edit):
    record = records.passing()
    skip = record.checks[2]
    skip.status, skip.cause = Status.SKIP, Cause.UNOBSERVABLE
    record.waivers = [Waiver(id="w", from_option=True, reason="r", expires="2999-01-01", check=skip.subject)]
    file = written(tmp_path, record) / JSON
    assert read_report(file).result == "INCOMPLETE"
    file.write_text(file.read_text().replace('"role": "baseline",', edit).replace("INCOMPLETE", "PASS"))
    with pytest.raises(Refused, match="is waived, but is not the suite's own"):
        read_report(file)
