from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.activities import Activity, parse_focus, parse_launch
from adbgate.model.cause import Cause
from adbgate.model.errors import Garbled
from adbgate.model.record import Status
from adbgate.session.query import Answer
from adbgate.spec.kinds.activity import ActivityCheck
from fakes import BREAKAGES, device_on

STARTING = b"Starting: Intent { }\n"
OK = b"Status: ok\nComplete\n"
FOCUS = b"Display: mDisplayId=0\nmCurrentFocus=Window{1f u0 a/a.B}\n"
DIED = b"Error with service 'x' while dumping: DEAD_OBJECT\n"


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (parse_launch, Answer(OK)),
        (parse_launch, Answer(STARTING + OK, b"", 1)),
        (parse_launch, Answer(STARTING + b"Status: ok\n")),
        (parse_launch, Answer(STARTING + b"Complete\n")),
        (parse_focus, Answer(b"of " + FOCUS)),
        (parse_focus, Answer(FOCUS.replace(b"}", b"} x"))),
        (parse_focus, Answer(FOCUS, DIED)),
    ],
)
def test_a_nearly_right_answer_is_garbled(parse, answer):
    with pytest.raises(Garbled):
        parse(answer)


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        (b"Error: The user does not exist.\n", "refused"),
        (b"Error: Activity class {a/a.B} is odd\n", "refused"),
        (b"Error: Activity not started, you do not have permission to access it.\n", "denied"),
    ],
)
def test_only_a_missing_class_is_missing(said, outcome):
    assert parse_launch(Answer(STARTING + OK, said)).outcome == outcome


def test_a_launch_on_a_missing_display_is_not_tried(answering):
    found = device_on(answering({"dumpsys window": FOCUS.decode()})).activity("a/.B", 1)
    assert (found.exists, found.launched, found.focused) == (None, False, False)


def test_focus_is_looked_at_once_when_it_is_already_there(answering):
    probe = answering({"dumpsys window": FOCUS.decode(), "am start": (STARTING + OK).decode()})
    assert (device_on(probe).activity("a/.B").focused, len(probe.evidence.trail)) == (True, 2)


def test_a_name_that_no_component_can_have_is_refused(answering):
    with pytest.raises(ValueError, match=r"^not a "):
        device_on(answering({})).activity("a/.B c")


PANEL = "com.android.sidebar/.PanelActivity"
FULL = "com.android.sidebar/com.android.sidebar.PanelActivity"
UNFOCUSED = "Display: mDisplayId=0\n  mCurrentFocus=null\n"


@pytest.fixture(autouse=True)
def no_pause(clock):
    """The waits for the focus cost nothing."""


@pytest.mark.parametrize(
    ("state", "table", "status", "message"),
    [
        ({}, {}, Status.PASS, "launched and has focus"),
        ({}, {"component": FULL}, Status.PASS, "launched and has focus"),
        ({}, {"display": 2}, Status.PASS, "launched and has focus"),
        ({}, {"display": 3}, Status.FAIL, "did not launch: there is no display 3, only 0, 2"),
        ({}, {"component": "a/.$(reboot)'"}, Status.FAIL, "does not exist"),
        ({}, {"component": "a/.B", "absent": True}, Status.PASS, "does not exist, as expected"),
        ({}, {"absent": True}, Status.FAIL, "exists, but should be absent"),
        ({"focus": ""}, {}, Status.FAIL, "launched, but no window has focus"),
        ({"focus": FULL + "2"}, {}, Status.FAIL, f'launched, but "{FULL}2" has focus'),
        ({"focus": "a/a.B"}, {"lands_on": "a/.B"}, Status.PASS, "launched, and a/.B has focus"),
        ({"focus": FULL + " type=1 "}, {}, Status.PASS, "launched and has focus"),
        ({"focus": FULL + " EXITING"}, {}, Status.FAIL, f'launched, but "{FULL} EXITING" has focus'),
        ({"focus": "Splash " + FULL}, {}, Status.FAIL, "launched, but"),
        ({"launch": "slow"}, {}, Status.PASS, "launched and has focus"),
        ({"launch": "slow"}, {"absent": True}, Status.FAIL, "exists, but should be absent"),
        ({"launch": "timeout"}, {}, Status.FAIL, "did not launch: the system gave up waiting"),
        ({"launch": "held_back"}, {}, Status.FAIL, "did not launch: Warning: Activity not started"),
        ({"launch": "not_exported"}, {"absent": True}, Status.SKIP, "may not be started by the shell"),
    ],
)
def test_verdicts(serve, state, table, status, message):
    bench = serve({"displays": [0, 2], "activities": {PANEL: state}})
    line = bench.check(ActivityCheck, **{"component": PANEL, **table})
    assert (line.status, line.message[: len(message)]) == (status, message)


def test_focus_on_another_display_is_not_enough(serve):
    bench = serve({"displays": [0, 2], "focus": {"0": FULL}, "activities": {PANEL: {"focus": ""}}})
    line = bench.check(ActivityCheck, component=PANEL, display=2)
    assert (line.status, len(line.screenshots)) == (Status.FAIL, 1)
    assert bench.fake.commands[-1] == "screencap -p -d 4600000000000000002"


def test_the_observer_waits_for_focus_even_with_shared_answers(serve):
    bench = serve()
    bench.add_fault(command="dumpsys window", kind="error", status=0, stdout=UNFOCUSED, stderr="", times=2)
    assert bench.device(shared=True).activity(PANEL) == Activity(PANEL, 0, True, True, "", True, FULL)


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["am start", "dumpsys window"])
def test_a_broken_query_fails(serve, command, how):
    bench = serve()
    bench.break_query(command, how)
    line = bench.check(ActivityCheck, component=PANEL)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


def test_a_missing_window_service_is_a_failed_query(serve):
    line = serve({"services": {"window": False}}).check(ActivityCheck, component=PANEL)
    assert line.cause is Cause.QUERY_FAILED


@pytest.mark.parametrize(
    "text",
    [
        "mCurrentFocus=null",
        UNFOCUSED * 2,
        UNFOCUSED + "Display: mDisplayId=2",
        UNFOCUSED + "*** SERVICE 'window'",
    ],
)
def test_a_partial_dump_is_garbled(text):
    with pytest.raises(Garbled):
        parse_focus(Answer(text.encode()))


@pytest.mark.parametrize(
    "table", [{"component": "-S/x"}, {"component": "a.b"}, {"display": -1}, {"absent": True, "display": 1}]
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        ActivityCheck.model_validate({"component": PANEL, **table})


@pytest.mark.parametrize("parse", [parse_focus, parse_launch])
@given(st.lists(st.binary() | st.sampled_from([UNFOCUSED.encode(), b"Starting: Intent", b"Complete"])))
def test_parsers_give_a_value_or_garbled(parse, lines):
    with suppress(Garbled):
        parse(Answer(b"\n".join(lines)))
