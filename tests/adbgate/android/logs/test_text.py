import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.logs.text import TAG_WIDTH, LogRecord, parse_records
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


def parse(output):
    return list(parse_records(Answer(output)))


@given(
    st.builds(
        LogRecord,
        st.integers(0, 2**63),
        st.integers(1, 2**22),
        st.sampled_from("VDIWEF"),
        st.sampled_from(["", "libc", "AndroidRuntime", "a:b", "a b"]),
        st.text(st.characters(codec="utf-8", exclude_characters="\r\n")),
    )
)
def test_a_record_is_read_back(record):
    stamp = "{:19}.{:09}".format(*divmod(record.time_ns, 10**9))
    line = f"{stamp} {record.pid:5} {7:5} {record.priority} {record.tag:8}: {record.message}\n"
    assert parse(f"--------- beginning of crash\n{line}--------- switch to main\n".encode()) == [record]


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        (b"5.25 1 2 F DEBUG   :\n", (1, "F", "DEBUG", "")),
        (b"5.25 1 2 E TAG_X: a\rb\x0c\xff\r\n", (1, "E", "TAG_X", "a\rb\x0c\\xff")),
        (b"5.25 a vendor's format\n", (0, "", "", "a vendor's format")),
        (b"5.25\n", (0, "", "", "")),
    ],
)
def test_any_line_led_by_a_timestamp_is_a_record(line, fields):
    assert parse(line) == [LogRecord(5_250_000_000, *fields)]


@pytest.mark.parametrize(
    "line", [b"", b"03-01 12:00:00.000 1 1 E t: x", b"5 1 1 E t: x", b"5.1234567890 x", b"--------- oops"]
)
def test_any_other_line_spoils_the_answer(line):
    with pytest.raises(Garbled, match=r"^expected a log record"):
        parse(b"5.25 1 2 E t: x\n" + line + b"\n")


def test_a_log_that_ends_in_mid_line_is_refused_by_its_end():
    with pytest.raises(Garbled, match=r'^the log ends in the middle of a line: "x{80}"$'):
        parse(b"5.25 1 2 E t: " + b"x" * 99)


def test_a_record_that_runs_on_from_a_divider_is_not_dropped_with_it():
    with pytest.raises(Garbled, match=r"^expected a log record"):
        parse(b"--------- beginning of crash 5.25 1 2 E AndroidRuntime: FATAL EXCEPTION: main\n")


def test_a_tag_runs_on_over_its_line_breaks():
    lines = b"5.25 1 2 I Bad\n\nTag : hello\n5.5 1 2 I Good    : a: b\n"
    assert [record[3:] for record in parse(lines)] == [("Bad\n\nTag", "hello"), ("Good", "a: b")]


def test_a_colon_inside_the_padding_is_part_of_the_tag():
    lines = b"5.25 1 2 I Side: bar: hello\n5.5 1 2 I Side    : bar: hello\n"
    records = parse_records(Answer(lines), TAG_WIDTH)
    assert [record[3:] for record in records] == [("Side: bar", "hello"), ("Side", "bar: hello")]
