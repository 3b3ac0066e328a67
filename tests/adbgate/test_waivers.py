from dataclasses import replace

import pytest
from freezegun import freeze_time

import records
from adbgate.cause import Cause
from adbgate.record import Status, Waiver
from adbgate.verdict import decide
from adbgate.waivers import Waivers


def waiver(**what):
    return Waiver(id="w", from_option=False, reason="b/1", expires="2027-03-01", **what)


def live(now, **what):
    waivers = Waivers(lambda entry: None)
    with freeze_time(now):
        waivers.add([waiver(**what)])
    return waivers


@pytest.mark.parametrize(("now", "holds"), [("2027-03-01 23:59:59", True), ("2027-03-02 00:00:00", False)])
def test_a_waiver_holds_through_its_last_day(now, holds):
    assert live(now, process="a").cover_crash("a", "") is holds


@pytest.mark.parametrize(
    ("waived", "crashed", "covered"),
    [
        ("a", "/bin/a", True),
        ("a", "ab", False),
        ("a", "x/a", False),
        ("", "", False),
        ("system_server",) * 2 + (False,),
    ],
)
def test_a_waiver_covers_one_process_and_never_system_server(waived, crashed, covered):
    assert live("2027-01-01", process=waived).cover_crash(crashed, "") is covered


@pytest.mark.parametrize(
    ("change", "result"),
    [
        ({}, "PASS"),
        ({"cause": Cause.NOT_RUN}, "INCOMPLETE"),
        ({"subject": "another"}, "INCOMPLETE"),
        ({"subject": "system_server", "id": "x"}, "INCOMPLETE"),
        ({"id": "run:x"}, "INCOMPLETE"),
        ({"status": Status.FAIL}, "FAIL"),
    ],
)
def test_only_a_check_that_ran_and_was_skipped_can_be_waived(change, result):
    record = records.passing()
    skip = replace(record.checks[-1], id="extra", subject="x", status=Status.SKIP, cause=Cause.MISSING)
    record.checks.append(replace(skip, **change))
    record.waivers = [waiver(check="x")]
    assert decide(record).result == result
