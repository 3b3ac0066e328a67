import struct

import pytest

from adbgate.android.parcels import Parcel, Reader, parse_parcel
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

START = b"Result: Parcel("
MISSING = b"service: Service a does not exist\n"
ROW = b"00000000 '....'"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"", b"killed\n", 10),
        Answer(b"x", MISSING, 10),
        Answer(b"", MISSING + b"killed\n", 10),
        Answer(START + ROW + b")\n", b"", 10),
        Answer(b""),
        Answer(ROW + b")\n"),
        Answer(START + b'Error: 0x1 "x") and more\n'),
        Answer(START + ROW + b") and more\n"),
        Answer(START + ROW + b")\n0x00000004: " + ROW + b")\n"),
        Answer(START + ROW + b")\n)\n"),
        Answer(START + b")\n"),
        Answer(START + ROW + b"\nx Object #0 @ 0)\n"),
        Answer(START + b"\nnoise\n" + ROW + b")\n"),
    ],
)
def test_what_is_not_one_whole_reply_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_parcel(answer)


def test_a_reply_may_close_on_a_line_of_its_own():
    assert parse_parcel(Answer(START + ROW + b"\n)\n")) == Parcel(bytes(4))


@pytest.mark.parametrize(
    ("kind", "data", "why"),
    [
        ("i32", b"\0", "ends too soon"),
        ("s16", b"", "ends too soon"),
        ("s16", struct.pack("<i", 1) + b"a\0b\0", "no string"),
        ("s16", struct.pack("<i", -2), "no string"),
        ("bool", struct.pack("<i", 2), "2 is not a bool"),
    ],
)
def test_bytes_of_another_type_are_refused(kind, data, why):
    with pytest.raises(ValueError, match=why):
        Reader(data).read(kind)
