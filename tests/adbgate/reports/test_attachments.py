import errno
from base64 import b64encode

import pytest

from adbgate.model.record import Status
from adbgate.reports import folder as folder_module
from adbgate.reports.attachments import add_attachments, pictures_of, remove_attachments
from adbgate.reports.folder import ReportFolder
from adbgate.reports.publish import publish
from adbgate.reports.stored_report import read_report
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Collected
from adbgate.session.staging import stage
from support import records
from support.browser import ask, needs_chromium
from support.records import as_junit, as_page


def note(record, content=b"text"):
    check = record.checks[0]
    return Collected(check.device, (check.id,), (stage([content], "a.txt", "file", "a.txt", 99),))


def test_only_unchanged_files_of_a_run_are_removed(tmp_path):
    record = records.passing()
    add_attachments(record, [note(record), note(record, b"other")], [tmp_path])
    old, edited = (tmp_path / each.path for each in record.all_attachments())
    edited.write_text("the user's remarks")
    remove_attachments(tmp_path, but_for=record)
    assert old.exists()
    remove_attachments(tmp_path, but_for=records.passing())
    assert list(old.parent.iterdir()) == [edited]


def test_a_file_that_cannot_be_placed_is_left_out(tmp_path):
    record = records.passing()
    (tmp_path / "attachments").write_text("the user's")
    add_attachments(record, [note(record)], [tmp_path])
    assert record.checks[0].left_out == ['"a.txt": it could not be copied (File exists)']
    assert list(record.all_attachments()) == []


def test_on_a_full_disk_attachments_make_way_for_the_reports(tmp_path, monkeypatch):
    record, collector, folder = records.passing(), ResultCollector(), ReportFolder.create(str(tmp_path))
    collector.add(note(record))
    write = folder_module.replace_reports

    def write_if_there_is_room(path, texts):
        if (path / "attachments").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, texts)

    monkeypatch.setattr(collector, "close", lambda *_: record)
    monkeypatch.setattr(folder_module, "replace_reports", write_if_there_is_room)
    assert publish(collector, folder).show() == 0
    stored = read_report(tmp_path)
    assert (stored.result, list(stored.all_attachments())) == ("PASS", [])
    assert "No space left on device" in stored.checks[0].left_out[0]


def test_a_device_cannot_make_a_ci_server_publish_a_file():
    assert "[[ATTACHMENT|" not in as_junit(records.saying("\n[[ATTACHMENT|secret.txt]]\n"))


def test_a_pass_keeps_its_pictures_in_the_page():
    record = records.passing()
    record.checks[0].screenshots = ["aGk="]
    assert list(records.written(pictures_of, record)) == []


@pytest.mark.browser
@needs_chromium
@pytest.mark.parametrize("where", ["on Jenkins", "moved"])
def test_a_screenshot_shows_once(serve, tmp_path, where):
    record, png = records.failing(), serve().device().screenshot()
    failure = next(check for check in record.checks if check.status is Status.FAIL)
    failure.screenshots = [b64encode(png).decode()]
    add_attachments(record, list(records.written(pictures_of, record)), [tmp_path])
    [path] = (each.path for each in record.all_attachments())
    files = {path: None if where == "moved" else (tmp_path / path).read_bytes()}
    probe = 'return all("#adbgate img").map((image) => image.naturalWidth)'
    widths = ask(as_page(record), probe, blocked=where == "on Jenkins", files=files)
    assert widths == [int.from_bytes(png[16:20])]
