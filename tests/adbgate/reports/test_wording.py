import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import DeviceTime, Extra, RunOptions, Status
from adbgate.reports.wording import suspects
from support import records
from support.records import as_junit, as_markdown, as_page, as_terminal


def account(record):
    return as_page(record).split("</main>")[0]


def terminal(record):
    return as_terminal(record)


@pytest.mark.parametrize(
    ("source", "error", "outcome", "suspect"),
    [
        ("device", "exit status 1: motor fault", {"status": 1, "stdout": "motor fault"}, "A command ran"),
        ("device", "no level", {"status": 0, "stderr": "Can't find service: battery"}, "A command ran"),
        ("device", "no level", {"status": 0, "stdout": "\0"}, "Possibly the lab"),
        ("device", "the connection closed", {"status": None, "stderr": "motor"}, "Possibly the lab"),
        ("replay", "not in the recording", {"status": None}, "Points at the recording"),
        ("replay", "asked more often than it was recorded", {"status": None}, "Points at the recording"),
        ("replay", "the connection closed", {"status": None}, "Possibly the lab"),
    ],
)
def test_only_a_missing_answer_may_be_the_lab(source, error, outcome, suspect):
    record = records.ending_in(Status.FAIL, Cause.QUERY_FAILED, f"query failed: {error}", source=source)
    vars(record.commands[4]).update(outcome, error=error)
    record.checks[4].not_recorded = "recording" in suspect
    [line] = suspects(record)
    assert line.startswith(suspect)
    for write in (terminal, account, as_markdown):
        assert ("the lab" in write(record)) == ("lab" in suspect)


@pytest.mark.parametrize("write", [terminal, account, as_markdown])
def test_each_epoch_time_gets_a_date_and_keeps_its_line(write):
    record = records.failing(options=RunOptions(since="86400"))
    record.checks[2].times.append(DeviceTime.at(1790000000_250000000))
    assert "86400 is 1970-01-02 00:00:00 UTC" in write(record)
    assert "1790000000.25 is 2026-09-21 14:13:20 UTC" in write(record)
    assert "btime 100 is 1970-01-01 00:01:40 UTC" in write(records.passing())
    assert write is as_markdown or "crash buffer clean since boot (btime 100)" in write(records.passing())


def test_a_message_s_numbers_get_no_date():
    record = records.ending_in(Status.FAIL, Cause.MISMATCH, "has been held since 12345")
    assert "12345 is" not in terminal(record)


@pytest.mark.parametrize("form", ["url", "text", "html", "image", "video"])
def test_an_extra_stays_text(form):
    def with_extra(text):
        record = records.passing()
        record.checks[0].extras = [Extra(name=text, format=form, content=text, mime_type=text)]
        return record

    plain, marked = with_extra("javascript:a"), with_extra('javascript:"><b>\0')
    assert 'href="javascript' not in account(marked)
    for write in (as_page, as_junit):
        assert write(marked).count("<") == write(plain).count("<")
        assert "\0" not in write(marked)
