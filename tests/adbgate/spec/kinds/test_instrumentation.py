"""Runs of `am instrument` that must not read as passed."""

import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.instrumentation import InstrumentationCheck
from support.fakes import BREAKAGES

END = "INSTRUMENTATION_CODE: -1\n"


TEST = "INSTRUMENTATION_STATUS: class=T\nINSTRUMENTATION_STATUS: numtests=1\nINSTRUMENTATION_STATUS: test=a\n"
START, PASS = (f"{TEST}INSTRUMENTATION_STATUS_CODE: {code}\n" for code in (1, 0))
ONE = {"passed": ["T#a"]}


@pytest.mark.parametrize(
    ("run", "table", "status", "message"),
    [
        (ONE | {"ignored": ["T#b"]}, {}, "PASS", "1 passed, 0 failed, 1 skipped"),
        (ONE | {"failed": ["T#b"]}, {}, "FAIL", "1 passed, 1 failed, 0 skipped; the first failure is T#b"),
        (ONE, {"args": {"class": "Other"}}, "FAIL", "ran no tests"),
        (ONE, {"min_passed": 2}, "FAIL", "1 passed, 0 failed, 0 skipped, expected at least 2 to pass"),
        ({"ignored": ["T#a"]}, {}, "FAIL", "0 passed, 0 failed, 1 skipped, expected at least 1 to pass"),
        (ONE | {"ending": "crashed"}, {}, "FAIL", "did not complete: Process crashed."),
        (
            ONE | {"ending": "aborted"},
            {},
            "FAIL",
            "did not complete: INSTRUMENTATION_ABORTED: System has crashed.",
        ),
        (
            ONE,
            {"component": "x/.R"},
            "FAIL",
            "did not complete: Unable to find instrumentation info for: ComponentInfo{x/.R}",
        ),
    ],
)
def test_verdicts(serve, run, table, status, message):
    line = serve({"instrumentations": {"a.b": run}}).check(
        InstrumentationCheck, **{"component": "a.b/.R"} | table
    )
    assert (line.status, line.message) == (Status[status], message)


def test_each_result_is_in_the_details(serve):
    bench = serve({"instrumentations": {"a.b": ONE | {"failed": ["T#b"]}}})
    details = bench.check(InstrumentationCheck, component="a.b").details
    assert details == ["failed: T#b: java.lang.AssertionError: synthetic", "passed: T#a"]
    assert bench.check(InstrumentationCheck, component="a.b", args={"class": "T#a"}).details == [
        "passed: T#a"
    ]


@pytest.mark.parametrize(
    ("stdout", "start"),
    [
        (START + PASS, "query failed: the run has no proper end"),
        (START + START + PASS + END, "1 passed, 1 failed"),
        ((START + PASS).replace("numtests=1", "numtests=2") + END, "did not complete: only 1 of 2"),
        (
            START + PASS + "INSTRUMENTATION_RESULT: stream=\nFAILURES!!!\n" + END,
            "did not complete: the runner's",
        ),
        (START + PASS + "INSTRUMENTATION_CODE: 0\n", "did not complete: the runner ended with code 0"),
        ("INSTRUMENTATION_STATUS_CODE: 0\n" + END, "ran no tests"),
    ],
)
def test_bad_runs_with_exit_0(serve, stdout, start):
    bench = serve()
    bench.add_fault(command="am instrument", kind="error", status=0, stdout=stdout, stderr="")
    line = bench.check(InstrumentationCheck, component="a.b")
    assert (line.status, line.message[: len(start)]) == (Status.FAIL, start)


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_broken_query_fails(serve, how):
    bench = serve()
    bench.break_query("am instrument", how)
    line = bench.check(InstrumentationCheck, component="a.b")
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    "table",
    [
        {"component": "-w"},
        {"args": {"log": "true"}},
        {"args": {"-x": "1"}},
        {"args": {"k": "'" * 9000}},
        {"min_passed": 0},
    ],
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        InstrumentationCheck.model_validate({"component": "a.b"} | table)


def bundle(code, **values):
    pairs = "".join(f"INSTRUMENTATION_STATUS: {key.lower()}={value}\n" for key, value in values.items())
    return f"{pairs}INSTRUMENTATION_STATUS_CODE: {code}\n"


CRASHED = "INSTRUMENTATION_RESULT: shortMsg=Process crashed.\nINSTRUMENTATION_CODE: 0\n"
ONE_OF_THREE = (START + PASS).replace("numtests=1", "numtests=3")
NO_TEST = {"Class": "U", "test": "null"}


@pytest.mark.parametrize(
    ("stdout", "status", "message"),
    [
        (bundle(-2, stack="a.Boom: why\n\tat a.B") + CRASHED, "FAIL", "Process crashed. (a.Boom: why)"),
        (START + PASS + bundle(-2, stack="a.Boom") + END, "FAIL", "the first failure is the runner"),
        (START + PASS + bundle(1, **NO_TEST) + bundle(-2, **NO_TEST) + END, "FAIL", "the first failure is U"),
        (bundle(1, **NO_TEST) + bundle(0, **NO_TEST) + END, "FAIL", "ran no tests"),
        (ONE_OF_THREE + bundle(-4, stack="a.Assumed") + END, "PASS", "1 passed, 0 failed, 1 skipped"),
        (ONE_OF_THREE + bundle(1, **NO_TEST) + bundle(-4, **NO_TEST) + END, "PASS", "0 failed, 1 skipped"),
        (ONE_OF_THREE + START + PASS.replace(": 0", ": -4") + END, "FAIL", "only 2 of 3 tests were reported"),
        (bundle(-4, stack="a.Assumed") + END, "FAIL", "expected at least 1 to pass"),
    ],
)
def test_a_result_for_no_test(serve, stdout, status, message):
    bench = serve({"commands": [{"matches": "^am instrument", "stdout": stdout}]})
    line = bench.check(InstrumentationCheck, component="a.b")
    assert (line.status, line.message[-len(message) :]) == (status, message)
