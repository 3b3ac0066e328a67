from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.activities import Activity, parse_launch
from adbgate.android.screen.displays import parse_displays
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer
from support.fakes import device_on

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
        (parse_displays, Answer(b"of " + FOCUS)),
        (parse_displays, Answer(FOCUS.replace(b"}", b"} x"))),
        (parse_displays, Answer(FOCUS, DIED)),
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
    assert (device_on(probe).activity("a/.B").focused, len(probe.evidence.replies)) == (True, 2)


def test_a_name_that_no_component_can_have_is_refused(answering):
    with pytest.raises(ValueError, match=r"is not a component"):
        device_on(answering({})).activity("a/.B c")


PANEL = "com.android.sidebar/.PanelActivity"


FULL = "com.android.sidebar/com.android.sidebar.PanelActivity"


UNFOCUSED = "Display: mDisplayId=0\n  mCurrentFocus=null\n"


@pytest.fixture(autouse=True)
def no_pause(clock):
    """The waits for the focus cost nothing."""


def test_the_call_waits_for_focus_even_with_shared_answers(serve):
    bench = serve()
    bench.add_fault(command="dumpsys window", kind="error", status=0, stdout=UNFOCUSED, stderr="", times=2)
    assert bench.device(shared=True).activity(PANEL) == Activity(PANEL, 0, True, True, "", True, FULL)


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
        parse_displays(Answer(text.encode()))


@pytest.mark.parametrize("parse", [parse_displays, parse_launch])
@given(st.lists(st.binary() | st.sampled_from([UNFOCUSED.encode(), b"Starting: Intent", b"Complete"])))
def test_parsers_give_a_value_or_garbled(parse, lines):
    with suppress(Garbled):
        parse(Answer(b"\n".join(lines)))
