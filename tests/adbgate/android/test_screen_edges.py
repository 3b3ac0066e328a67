"""Launches, focus and layers: answers that are nearly right."""

import pytest

from adbgate.android.screen.activities import activity, parse_focus, parse_launch
from adbgate.android.screen.layers import layer, parse_layers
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
        (parse_focus, Answer(FOCUS + b"*** SERVICE 'window' DUMP TIMEOUT (10000ms) EXPIRED ***\n")),
        (parse_layers, Answer(b"a#1\n", DIED)),
        (parse_layers, Answer(b"1\n")),
        (parse_layers, Answer(b"a#1x\n")),
        (parse_layers, Answer(b"RequestedLayerState{a#12\n")),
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


@pytest.mark.parametrize(("observe", "name"), [(activity, "a/.B c"), (layer, ""), (layer, "a#1")])
def test_a_name_that_nothing_can_have_is_refused(answering, observe, name):
    with pytest.raises(ValueError, match=r"^not a "):
        observe(answering({}), name)


def test_a_launch_on_a_missing_display_is_not_tried(answering):
    found = activity(answering({"dumpsys window": FOCUS.decode()}), "a/.B", 1)
    assert (found.exists, found.launched, found.focused) == (None, False, False)


def test_focus_is_looked_at_once_when_it_is_already_there(answering):
    probe = answering({"dumpsys window": FOCUS.decode(), "am start": (STARTING + OK).decode()})
    assert (activity(probe, "a/.B").focused, len(probe.trail)) == (True, 2)


def test_a_layer_may_be_named_with_its_hash(answering):
    probe = answering({"SurfaceFlinger": "RequestedLayerState{1f2e3d Bar#1 parentId=1}\n"})
    assert (layer(probe, "1f2e3d Bar").present, probe.likely_causes) == (True, [])
    assert (layer(probe, "Barr").present, len(probe.likely_causes)) == (False, 1)
