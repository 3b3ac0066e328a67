import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.binder_calls import BinderReply, binder_call
from adbgate.android.parcels import Parcel, Reader, parse_parcel
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

START = b"Result: Parcel("
MISSING = b"service: Service a does not exist\n"
PARCEL_ROW = b"00000000 '....'"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"", b"killed\n", 10),
        Answer(b"x", MISSING, 10),
        Answer(b"", MISSING + b"killed\n", 10),
        Answer(START + PARCEL_ROW + b")\n", b"", 10),
        Answer(b""),
        Answer(PARCEL_ROW + b")\n"),
        Answer(START + b'Error: 0x1 "x") and more\n'),
        Answer(START + PARCEL_ROW + b") and more\n"),
        Answer(START + PARCEL_ROW + b")\n0x00000004: " + PARCEL_ROW + b")\n"),
        Answer(START + PARCEL_ROW + b")\n)\n"),
        Answer(START + b")\n"),
        Answer(START + PARCEL_ROW + b"\nx Object #0 @ 0)\n"),
        Answer(START + b"\nnoise\n" + PARCEL_ROW + b")\n"),
    ],
)
def test_what_is_not_one_whole_reply_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_parcel(answer)


def test_a_reply_may_close_on_a_line_of_its_own():
    assert parse_parcel(Answer(START + PARCEL_ROW + b"\n)\n")) == Parcel(bytes(4))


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


def dumped(*numbers):
    rows = (f"0x{at * 4:08x}: {number % 2**32:08x} '....'" for at, number in enumerate(numbers))
    return "Result: Parcel(\n" + "\n".join(rows) + ")\n"


def test_zeros_are_an_empty_string_and_false():
    assert BinderReply(data=bytes(12)).read("s16", "bool") == ("", False)


def test_an_exception_has_no_values():
    with pytest.raises(ValueError, match=r"^the call returned nothing: security no$"):
        BinderReply("security", "no").read()


@pytest.mark.parametrize(
    "call",
    [
        ("a b", 1),
        ("a", 0),
        ("a", 2**31),
        ("a", 1, -(2**31) - 1),
        ("a", 1, ("i64", -(2**63) - 1)),
        ("a", 1, ("i64", 2**63)),
    ],
)
def test_a_call_that_service_would_misread_is_not_sent(answering, call):
    with pytest.raises(ValueError, match=r"not a "):
        binder_call(answering({}), *call)


@pytest.mark.parametrize("header", [(-127, 8, 5, 0), (-127, 0, 0), (-128, 8, 5), (-128, 0)])
def test_a_header_is_skipped_exactly(answering, header):
    assert binder_call(answering({"service call": dumped(*header, 7)}), "a", 1).read("i32") == (7,)


def test_each_exception_has_its_name(answering):
    probe = answering({f"service call a {code}": dumped(-code, -1) for code in range(1, 10)})
    assert " ".join(binder_call(probe, "a", code).error for code in range(1, 10)) == (
        "security bad_parcelable illegal_argument null_pointer illegal_state"
        " network_main_thread unsupported_operation service_specific parcelable"
    )


def test_an_empty_reply_proves_nothing(answering):
    with pytest.raises(Unobservable, match="gave an empty reply"):
        binder_call(answering({"service call": "Result: Parcel(NULL)\n"}), "a", 1)


ROW = "0x00000000: 00000000 00000001 00000002 00000003 '................'"


def test_the_python_call(serve):
    bench = serve()
    assert binder_call(bench.probe(), "sidebar", 1, True, "$(id)", ("i64", -5)).read("bool") == (True,)
    assert bench.fake.commands == ["service call sidebar 1 i32 1 s16 '$(id)' i64 -5"]
    assert not binder_call(bench.probe(), "gone", 1)
    with pytest.raises(ValueError, match="not a Binder argument"):
        binder_call(bench.probe(), "sidebar", 1, 2**31)


@given(st.lists(st.sampled_from([ROW, ")", "\n", "NULL", 'Error: 0xf "x"']) | st.text()))
def test_the_parser_gives_a_value_or_garbled(parts):
    with suppress(Garbled):
        assert len(parse_parcel(Answer(("Result: Parcel(" + "".join(parts)).encode())).data) % 4 == 0


@pytest.mark.parametrize("android", [13, 14])
@pytest.mark.parametrize("binders", [1, 3])
def test_a_reply_may_hold_binders(serve, android, binders):
    bench = serve({"android": android, "binder_replies": {"sidebar:2": {"returns": [5], "binders": binders}}})
    reply = binder_call(bench.probe(), "sidebar", 2)
    assert (reply.error, reply.data[:4], len(reply.data)) == (None, b"\5\0\0\0", 4 + 28 * binders)


def test_an_objects_note_may_follow_a_reply_of_one_line():
    text = b"Result: Parcel(\t00000000 00000007   '........'Object #0 @ 0x4: 'fd*' = 7)\n"
    assert parse_parcel(Answer(text)).data == bytes([0, 0, 0, 0, 7, 0, 0, 0])
    with pytest.raises(Garbled, match="cut short"):
        parse_parcel(Answer(text[:-2]))
