from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.layers import Layer, layer, parse_layers
from adbgate.android.screen.screenshots import parse_physical_displays, parse_png
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

DIED = b"Error with service 'x' while dumping: DEAD_OBJECT\n"


@pytest.mark.parametrize(
    "answer",
    [Answer(b"a#1\n", DIED), Answer(b"1\n"), Answer(b"a#1x\n"), Answer(b"RequestedLayerState{a#12\n")],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_layers(answer)


def test_a_layer_may_be_named_with_its_hash(answering):
    probe = answering({"SurfaceFlinger": "RequestedLayerState{1f2e3d Bar#1 parentId=1}\n"})
    assert (layer(probe, "1f2e3d Bar").present, probe.evidence.likely_causes) == (True, [])
    assert (layer(probe, "Barr").present, len(probe.evidence.likely_causes)) == (False, 1)


@pytest.mark.parametrize("name", ["", "a#1"])
def test_a_name_that_no_layer_can_have_is_refused(answering, name):
    with pytest.raises(ValueError, match=r"not a layer's name|without the #number"):
        layer(answering({}), name)


def test_the_call_ignores_a_windows_hash(serve):
    assert layer(serve({"layers": ["3fa18c4 Panel"]}).probe(), "Panel") == Layer("Panel", True)


def test_both_formats():
    text = b"Task=1#0\nRequestedLayerState{a#1 b#52 parentId=4 mirrorId={1,} z=-1}\n"
    assert [one.name for one in parse_layers(Answer(text))] == ["Task=1", "a#1 b"]


@pytest.mark.parametrize("parse", [parse_layers, parse_physical_displays, parse_png])
@given(
    st.sampled_from([b"", b"\x89PNG\r\n\x1a\n", b"RequestedLayerState{", b"mBaseDisplayInfo="]), st.binary()
)
def test_parsers_give_a_value_or_garbled(parse, start, rest):
    with suppress(Garbled, Unobservable):
        parse(Answer(start + rest))
