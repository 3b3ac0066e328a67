import json

import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import Chain, Status, Waiver
from adbgate.model.verdict import decide
from adbgate.reports.evidence import load_evidence
from support import records
from support.records import as_evidence

ADDED_IN_3 = ("role", "notes", "times", "not_recorded", "incidents")


def stored_as_format_2(record):
    document = json.loads(as_evidence(record)) | {"format_version": 2}
    for check in document["checks"]:
        for key in ADDED_IN_3:
            del check[key]
    return load_evidence(json.dumps(document))


def test_roles_come_from_the_ids_and_the_suite():
    record = records.passing(chain=Chain(feature="a", checks=["chain:repos"]))
    record.checks += [records.check(id=name, subject="it") for name in ("chain:repos", "run:thread")]
    roles = [check.role for check in stored_as_format_2(record).checks]
    assert roles == [*["baseline"] * 3, "own", "own", "chain", "run"]


@pytest.mark.parametrize(
    ("version", "place", "result"),
    [("0.1.0", 2, "PASS"), ("0.1.0", 1, "INCOMPLETE"), ("0.2.0", 2, "INCOMPLETE"), ("0.2.0", 4, "PASS")],
)
def test_a_waiver_covers_what_it_did_in_that_release(version, place, result):
    record = records.passing(adbgate_version=version)
    skip = record.checks[place]
    skip.status, skip.cause = Status.SKIP, Cause.UNOBSERVABLE
    record.waivers = [Waiver(id="w", from_option=False, reason="r", expires="2999-01-01", check=skip.subject)]
    assert decide(stored_as_format_2(record)).result == result


def test_notes_and_times_come_out_of_the_text():
    record = records.failing()
    crash = record.checks[2]
    crash.message = "has 1 crash since boot (btime 100); --since 7.5 is ahead of the device's clock (5)"
    crash.details = ["at 200.25, 2 times: boom", "at 57%", "at 3 of them", "note: it may be worse"]
    crash = stored_as_format_2(record).checks[2]
    assert (crash.details[1:], crash.notes) == (["at 57%", "at 3 of them"], ["it may be worse"])
    times = [(time.of, time.epoch) for time in crash.times]
    assert times == [("boot", "100"), ("window", "7.5"), ("window", "5"), ("event", "200.25")]


@pytest.mark.parametrize(
    ("source", "error", "not_recorded"),
    [
        ("replay", "not in the recording", True),
        ("replay", "asked more often than it was recorded", True),
        ("replay", "the connection closed", False),
        ("device", "not in the recording", False),
    ],
)
def test_a_question_that_the_recording_lacked_is_marked(source, error, not_recorded):
    record = records.ending_in(Status.FAIL, Cause.QUERY_FAILED, f"query failed: {error}", source=source)
    assert stored_as_format_2(record).checks[-1].not_recorded is not_recorded


def test_the_wording_of_format_3_is_not_read():
    record = records.passing()
    record.checks[4].details, record.checks[4].subject = ["note: a device printed this"], "system_server"
    assert load_evidence(as_evidence(record)).checks == record.checks
