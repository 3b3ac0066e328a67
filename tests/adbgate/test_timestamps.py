import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.timestamps import format_epoch, parse_epoch, readable_date

TIMES = st.integers(0, 10**28 - 1)


@pytest.mark.parametrize(
    ("text", "nanoseconds"),
    [
        ("0", 0),
        ("100", 100_000_000_000),
        ("0.000000001", 1),
        ("10.5", 10_500_000_000),
        ("1790000050.123456789", 1_790_000_050_123_456_789),
        ("9" * 19, (10**19 - 1) * 10**9),
    ],
)
def test_a_time_is_read_and_written_to_the_nanosecond(text, nanoseconds):
    assert parse_epoch(text) == nanoseconds
    assert format_epoch(nanoseconds) == text


@pytest.mark.parametrize(
    "text", ["", "1.", ".5", "-1", "+1", "1e9", " 1", "1\n", "1_0", "1,5", "\u0663", "1.0000000001", "9" * 20]
)
def test_anything_but_plain_ascii_seconds_is_refused(text):
    with pytest.raises(ValueError, match=r"^not an epoch time: '"):
        parse_epoch(text)


@given(TIMES)
def test_formatting_loses_nothing(time):
    assert parse_epoch(format_epoch(time)) == time


@given(st.integers(0, 10**19 - 1), st.text("0123456789", min_size=1, max_size=9))
def test_a_fraction_is_scaled_by_its_length(seconds, digits):
    assert parse_epoch(f"{seconds}.{digits}") == seconds * 10**9 + int(digits) * 10 ** (9 - len(digits))


@pytest.mark.parametrize(
    ("epoch", "date"),
    [
        ("100", "1970-01-01 00:01:40 UTC"),
        ("1790000000.999999999", "2026-09-21 14:13:20 UTC"),
        ("9" * 19, "no date"),
    ],
)
def test_a_time_reads_as_a_date(epoch, date):
    assert readable_date(epoch) == date
