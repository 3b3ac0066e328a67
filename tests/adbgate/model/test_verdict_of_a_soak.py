import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import Result, RunOptions, Soak, Status, Tally
from adbgate.model.verdict import decide
from adbgate.reports.wording import describe
from support import records
from support.records import SERIAL


def soaked(rounds=3, seconds=90, **options):
    soak = Soak(rounds=rounds, seconds=seconds, passed=rounds)
    record = records.passing(soak=soak, options=RunOptions(**options or {"repeat": 3}))
    for check in record.checks:
        check.round, check.tally = 1, Tally(passed=rounds)
    return record


def outcome(record):
    verdict = decide(record)
    return verdict.result, *verdict.reasons


@pytest.mark.parametrize("options", [{"repeat": 3}, {"repeat_for": 90}])
def test_a_soak_that_just_reaches_its_end_passes(options):
    assert outcome(soaked(**options)) == (Result.PASS,)


@pytest.mark.parametrize(
    ("record", "how_far"),
    [
        (soaked(repeat=4), "3 of 4 rounds in 1m 30s"),
        (soaked(repeat_for=91), "3 rounds in 1m 30s of 1m 31s"),
        (soaked(rounds=0, repeat_for=1), "0 rounds in 1m 30s of 1s"),
        (records.passing(options=RunOptions(repeat=2)), "0 of 2 rounds in 0s"),
    ],
)
def test_one_that_falls_short_is_incomplete(record, how_far):
    assert outcome(record) == (Result.INCOMPLETE, f"the soak was cut short after {how_far}")


@pytest.mark.parametrize(
    ("tally", "proved"), [(None, 0), (Tally(passed=2), 2), (Tally(passed=2, skipped=1), 2)]
)
def test_each_check_needs_a_result_in_every_round(tally, proved):
    record = soaked()
    record.checks[4].tally = tally
    why = f"package has a result in only {proved} of 3 rounds on {SERIAL}"
    assert outcome(record) == (Result.INCOMPLETE, why)


def test_a_skipped_line_speaks_for_its_skipped_rounds():
    record = soaked()
    record.source, record.options.allow_skip = "fake", True
    line = record.checks[4]
    line.status, line.cause, line.tally = Status.SKIP, Cause.MISSING, Tally(passed=2, skipped=1)
    assert decide(record).skips_allowed
    line.tally.passed = 1
    assert not decide(record).skips_allowed


def test_a_failed_round_counts_although_the_line_passed():
    record = soaked()
    record.checks[4].tally = Tally(passed=1, failed=2)
    assert outcome(record) == (Result.FAIL, f"package failed in 2 rounds on {SERIAL}")


def test_a_known_failure_in_any_round_is_one_of_the_run():
    record = soaked()
    assert not record.has_known_failures
    record.checks[4].tally = Tally(passed=2, known=1)
    assert record.has_known_failures


@pytest.mark.parametrize(
    ("check_id", "status", "ending"),
    [
        ("package", Status.PASS, "(passed 1 of 3 rounds)"),
        ("package", Status.FAIL, "(round 2; passed 1 of 3 rounds)"),
        ("run:device", Status.FAIL, "(round 2; seen in 3 rounds)"),
    ],
)
def test_a_line_tells_its_rounds(check_id, status, ending):
    line = records.check(
        id=check_id, subject="a", message="b", status=status, round=2, tally=Tally(passed=1, failed=2)
    )
    assert describe(line, soaked()) == f"a b {ending}"
