import pytest

from adbgate.android.screen.activities import activity, parse_focus, parse_launch
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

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
    found = activity(answering({"dumpsys window": FOCUS.decode()}), "a/.B", 1)
    assert (found.exists, found.launched, found.focused) == (None, False, False)


def test_focus_is_looked_at_once_when_it_is_already_there(answering):
    probe = answering({"dumpsys window": FOCUS.decode(), "am start": (STARTING + OK).decode()})
    assert (activity(probe, "a/.B").focused, len(probe.trail)) == (True, 2)


def test_a_name_that_no_component_can_have_is_refused(answering):
    with pytest.raises(ValueError, match=r"^not a "):
        activity(answering({}), "a/.B c")
