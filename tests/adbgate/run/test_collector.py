import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import RunOptions, Status
from adbgate.model.verdict import decide
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Finished, LeftOut, Plan, Refusal, Setup, Stopped
from support import records

GREEN = records.passing()


def closed(*entries, checks=GREEN.checks):
    collector = ResultCollector()
    opening = [Setup("device", RunOptions(), (records.SERIAL,), None), Plan(GREEN.suite, {"boot": "booted"})]
    for entry in (*opening, *GREEN.devices, *GREEN.commands, *checks, *entries):
        collector.add(entry)
    return collector.close("run", records.STARTED_AT)


def test_lines_come_in_the_order_of_the_plan():
    record = closed(Finished(0), checks=GREEN.checks[::-1])
    assert (record.checks, decide(record).result) == (GREEN.checks, "PASS")


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([], "run did not finish: it ended early"),
        ([Stopped("SIGINT"), Stopped("later"), Finished(0)], "run did not finish: SIGINT"),
        ([Refusal("bad spec"), Finished(0)], "run did not finish: bad spec"),
        ([Finished(3)], "run is in doubt: pytest itself ended with status 3"),
    ],
)
def test_green_checks_do_not_make_up_for_a_bad_ending(entries, reason):
    verdict = decide(closed(*entries))
    assert (verdict.result, verdict.reasons) == ("INCOMPLETE", (reason,))


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ([Finished(0)], "not_collected"),
        ([LeftOut(frozenset({(GREEN.devices[0].name, "boot")}), "-k"), Stopped("SIGINT")], "left_out"),
        ([LeftOut(frozenset({("another device", "boot")}), "-k"), Finished(0)], "not_collected"),
        ([], "stopped"),
        ([Stopped("SIGINT"), Finished(0)], "stopped"),
        (
            [Plan(GREEN.suite, {"boot": "booted"}, uncollected=frozenset({"boot"})), Finished(0)],
            "not_collected",
        ),
    ],
)
def test_a_planned_check_without_a_result_says_why(ending, cause):
    line = closed(*ending, checks=GREEN.checks[1:]).checks[0]
    assert (line.id, line.subject, line.status, line.cause) == ("boot", "booted", "SKIP", cause)


def test_no_later_report_clears_a_failure():
    failure = records.check(status=Status.FAIL, cause=Cause.MISMATCH)
    assert closed(failure, records.check(), Finished(0)).checks[0] == failure


def test_a_failed_query_that_no_check_owns_gets_a_line():
    line = closed(records.command(error="hung"), Finished(0)).checks[-1]
    assert (line.status, line.subject, line.message) == ("FAIL", "`getprop`", "query failed: hung")
