import pytest

from adbgate.android.flags import parse_flags
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

FLAG = b"a.b enabled - default read-only\n"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"", b"Error: storage not found\n", 1),
        Answer(b"", b"", 127),
        Answer(FLAG, b"", 1),
        Answer(FLAG.replace(b"only", b"onlyx")),
    ],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_flags(answer)
