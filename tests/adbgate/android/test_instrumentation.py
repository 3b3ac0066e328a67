from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.instrumentation import parse_instrumentation
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer
from support.fakes import device_on

END = "INSTRUMENTATION_CODE: -1\n"
RESULT = "INSTRUMENTATION_RESULT: "


def case(code, name="t", count="1"):
    pairs = f"INSTRUMENTATION_STATUS: test={name}\nINSTRUMENTATION_STATUS: numtests={count}\n"
    return f"{pairs}INSTRUMENTATION_STATUS_CODE: {code}\n"


def read(text, status=0):
    return parse_instrumentation(Answer(text.encode(), b"", status))


@pytest.mark.parametrize(
    ("code", "outcome"), [(-1, "failed"), (-2, "failed"), (-3, "ignored"), (-4, "assumption failed")]
)
def test_one_pass_does_not_outweigh_a_failure(code, outcome):
    run = read(case(0, "a") + case(code) + END)
    assert (run.tests[1].outcome, run.passed) == (outcome, outcome != "failed")


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        (f"{RESULT}shortMsg=\n{END}", "the process crashed"),
        (f"{RESULT}shortMsg=a\n{RESULT}longMsg=b\n{END}", "b"),
        ("onError: commandError=true message=\n", "am gave no reason"),
        (f"{RESULT}stream=FAILURES!!!\n{RESULT}shortMsg=a\n{END}", "a"),
        (f"{RESULT}shortMsg=a\n{END}{case(0, 'b', '9')}", "a"),
    ],
)
def test_the_first_error_fails_a_run_whose_tests_passed(ending, error):
    run = read(case(0) + ending)
    assert (run.error, run.passed) == (error, False)


@pytest.mark.parametrize(("ending", "status"), [(END, 1), ("INSTRUMENTATION_CODE: -1x\n", 0)])
def test_a_run_without_a_proper_end_is_garbled(ending, status):
    with pytest.raises(Garbled, match="no proper end"):
        read(case(0) + ending, status)


def test_progress_and_an_unreadable_count_are_not_results():
    assert [test.outcome for test in read(case(2) + case(0, count="1x") + END).tests] == ["passed"]


def test_a_refusal_by_am_is_the_error_of_the_run(answering):
    probe = answering({"am instrument": ("INSTRUMENTATION_FAILED: a/b\n", "", 255)})
    assert device_on(probe).instrumentation("a/b").error == "INSTRUMENTATION_FAILED: a/b"


@pytest.mark.parametrize(
    ("component", "args", "why"),
    [
        ("a/b c", {}, "not a test package"),
        ("a/b", {"a b": ""}, "not the name"),
        ("a/b", {"log": "true"}, "without"),
    ],
)
def test_bad_arguments_are_refused(answering, component, args, why):
    with pytest.raises(ValueError, match=why):
        device_on(answering({})).instrumentation(component, args=args)


TEST = "INSTRUMENTATION_STATUS: class=T\nINSTRUMENTATION_STATUS: numtests=1\nINSTRUMENTATION_STATUS: test=a\n"


START, PASS = (f"{TEST}INSTRUMENTATION_STATUS_CODE: {code}\n" for code in (1, 0))


def test_the_python_call(serve):
    bench = serve()
    run = bench.device().instrumentation("com.android.sidebar.tests", args={"k": "$(id)"}, user=0)
    assert (run.passed, [test.name for test in run.tests]) == (True, ["com.android.sidebar.PanelTest#opens"])
    assert bench.fake.commands[-1] == "am instrument -w -r --user 0 -e k '$(id)' com.android.sidebar.tests"
    assert not bench.device().instrumentation("no.such")


@given(st.lists(st.sampled_from([START, PASS, END]) | st.text()))
def test_the_parser_passes_only_a_finished_run(parts):
    with suppress(Garbled):
        assert not parse_instrumentation(Answer("".join(parts).encode())) or {PASS, END} <= set(parts)
