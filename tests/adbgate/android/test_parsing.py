import pytest

from adbgate.android.parsing import whole_dump
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"a\n", b"Error with service 'meminfo' while dumping: DEAD_OBJECT\n"),
        Answer(b"a\n*** SERVICE 'window' DUMP TIMEOUT (10000ms) EXPIRED ***\n"),
    ],
)
def test_a_dump_that_broke_off_is_garbled(answer):
    with pytest.raises(Garbled):
        list(whole_dump(answer))
