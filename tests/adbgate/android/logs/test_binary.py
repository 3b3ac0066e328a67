import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.logs.binary import lines_of, parse_event_names, parse_whole_records
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

MAIN, EVENTS = 0, 2


def record(payload, buffer=MAIN, header=28):
    return struct.pack("<HHiIIIII", len(payload), header, 7, 8, 300, 25, buffer, 2000).ljust(header) + payload


def parse(data):
    return [line for one in parse_whole_records(Answer(data)).as_list() for line in lines_of(one)]


def string(text):
    return struct.pack("<BI", 2, len(text)) + text


@pytest.mark.parametrize("header", [28, 32])
def test_each_line_of_a_message_is_a_record(header):
    lines = parse(record(b"\5A: b\nc\0one\n\xfftwo\n\0", header=header))
    assert lines == [(300_000_000_025, 7, "W", "A: b\nc", line) for line in ("one", "\\xfftwo")]


@pytest.mark.parametrize(
    ("payload", "fields"),
    [(b"", ("?", "", "")), (b"\x63Tag", ("?", "Tag", "")), (b"\4Tag\0no end", ("I", "Tag", "no end"))],
)
def test_no_writer_can_spoil_the_log(payload, fields):
    assert [line[2:] for line in parse(record(payload))] == [fields]


@pytest.mark.parametrize(
    ("number", "value", "tag", "message"),
    [
        (1003, string(b"avc: denied"), "auditd", "avc: denied"),
        (
            30008,
            b"\3\3" + struct.pack("<BiBq", 0, -1, 1, 2**40) + string(b"a,b") + b"\n",
            "am_anr",
            "[-1,1099511627776,a,b]",
        ),
        (42, b"\3\2\3\1" + struct.pack("<Bf", 4, 0.5) + string(b""), "[42]", "[[0.500000],]"),
        (42, b"", "[42]", ""),
        (42, b"\x09odd", "[42]", "\todd"),
    ],
)
def test_an_event_reads_as_logcat_prints_it(number, value, tag, message):
    assert [line[2:] for line in parse(record(struct.pack("<I", number) + value, EVENTS))] == [
        ("I", tag, message)
    ]


@pytest.mark.parametrize("cut", [1, 27, 28, 33])
def test_a_log_that_is_cut_short_is_refused(cut):
    whole = record(b"\4Tag\0ready\0")
    with pytest.raises(Garbled):
        parse(whole + whole[:cut])


def test_text_is_refused_in_its_own_words():
    with pytest.raises(Garbled, match="Unable to open log device"):
        parse(b"Unable to open log device: Permission denied\n")


@given(st.binary(max_size=60), st.sampled_from([MAIN, EVENTS]))
def test_any_payload_is_read_and_any_damage_is_garbled(junk, buffer):
    assert parse(record(junk, buffer))
    with suppress(Garbled):
        parse(junk)


def test_event_names():
    table = b"# a comment\n42 answer (to life|3)\n2718 e\n"
    assert parse_event_names(Answer(table)) == {"[42]": "answer", "[2718]": "e"}
    for damaged in (b"", table[:-3]):
        with pytest.raises(Garbled):
            parse_event_names(Answer(damaged))
