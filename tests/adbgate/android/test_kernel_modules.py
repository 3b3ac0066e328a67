import pytest

from adbgate.android.kernel_modules import parse_modules
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


@pytest.mark.parametrize("text", [b"a 1 0 - Live 0x0", b"a 1 0\n"])
def test_a_cut_list_is_garbled(text):
    with pytest.raises(Garbled):
        parse_modules(Answer(text))
