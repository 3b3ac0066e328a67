import pytest

from adbgate.android.kernel_modules import _refusals, parse_modules
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


@pytest.mark.parametrize("text", [b"a 1 0 - Live 0x0", b"a 1 0\n"])
def test_a_cut_list_is_garbled(text):
    with pytest.raises(Garbled):
        parse_modules(Answer(text))


def test_a_symbol_of_the_wrong_version_is_not_also_called_unknown(serve):
    said = ["disagrees about version of symbol a", "Unknown symbol a (err -22)", "Unknown symbol b (err -2)"]
    device = serve({"logs": [{"buffer": "kernel", "tag": "demo", "message": one} for one in said]}).device()
    assert [line.rpartition(": ")[2] for line in _refusals("demo", device.probe)] == [said[0], said[2]]
