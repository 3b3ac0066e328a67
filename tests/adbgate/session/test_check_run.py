"""What a check emits, and when."""

from contextlib import suppress

import pytest

from adbgate.android.clock import BOOT_ID
from adbgate.model.errors import QueryFailed
from adbgate.model.finding import failed, passed, skipped
from adbgate.session.check_run import Check, CheckRun


@pytest.fixture
def bench(serve):
    return serve()


def start(probe):
    results = []
    return CheckRun(Check("a", "a"), [probe], results.append), results


def statuses(results):
    return [result.status for result in results]


def test_a_failure_is_emitted_before_the_check_ends(bench):
    run, results = start(bench.probe())
    run.report(failed("broke", expected="a", seen="b"))
    assert statuses(results) == ["FAIL"]


def test_a_pass_waits_for_the_end(bench):
    probe = bench.probe()
    run, results = start(probe)
    probe.ask(BOOT_ID)
    run.conclude(passed("fine"))
    assert results == []
    run.finish()
    assert statuses(results) == ["PASS"]


def test_a_check_that_never_concludes_has_no_result(bench):
    probe = bench.probe()
    run, results = start(probe)
    probe.ask(BOOT_ID)
    run.report(passed("so far"))
    run.finish()
    assert results == []


def test_no_pass_follows_a_skip(bench):
    probe = bench.probe()
    run, results = start(probe)
    probe.ask(BOOT_ID)
    run.report(skipped("a part"))
    run.conclude(passed("the rest"))
    run.finish()
    assert statuses(results) == ["SKIP"]


@pytest.mark.parametrize("conclusion", [passed("fine"), skipped("later"), None])
def test_a_query_that_fails_in_teardown_fails_the_check(bench, conclusion):
    probe = bench.probe()
    run, results = start(probe)
    probe.ask(BOOT_ID)
    if conclusion is not None:
        run.conclude(conclusion)
    bench.break_query("boot_id", "error")
    with suppress(QueryFailed):
        probe.ask(BOOT_ID)
    run.finish()
    assert (results[-1].cause, "PASS" in statuses(results)) == ("query_failed", False)


def test_a_question_in_teardown_proves_nothing(bench):
    probe = bench.probe()
    run, results = start(probe)
    run.conclude(passed("fine"))
    probe.ask(BOOT_ID)
    run.finish()
    assert [result.cause for result in results] == ["no_question"]


def test_a_later_check_leaves_an_earlier_one_s_evidence_alone(bench):
    probe = bench.probe()
    first, _ = start(probe)
    probe.ask(BOOT_ID)
    second, _ = start(probe)
    assert (len(first.evidence[probe].replies), second.evidence[probe].replies) == (1, {})
