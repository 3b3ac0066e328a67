import pytest

from adbgate.android.screen.layers import layer, parse_layers
from adbgate.model.errors import Garbled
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
    assert (layer(probe, "1f2e3d Bar").present, probe.likely_causes) == (True, [])
    assert (layer(probe, "Barr").present, len(probe.likely_causes)) == (False, 1)


@pytest.mark.parametrize("name", ["", "a#1"])
def test_a_name_that_no_layer_can_have_is_refused(answering, name):
    with pytest.raises(ValueError, match=r"^not a "):
        layer(answering({}), name)
