import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate._util.patterns import check_line_pattern, check_pattern, found, near_miss

OUTPUT = "state | OK\npanel FATAL error 12\nfailed (code 7)\nc++ is done\n"


@pytest.mark.parametrize("pattern", ["\bFATAL\b", "er(r)?o\1", "(r)\1or", "12\nfailed"])
def test_what_double_quotes_made_of_an_escape_still_matches(pattern):
    assert found(pattern, OUTPUT)
    assert not found(pattern, "FATALITY 12 failed eor")


@pytest.mark.parametrize(
    ("pattern", "slip"),
    [
        ("panel FATAL\n", "line break"),
        ("\n    panel FATAL\n    ", "line break"),
        ("error 12 ", "space at an end"),
        (" panel", "space at an end"),
        ("STALLED | panel", "space at an end"),
        ("panel\xa0FATAL", "invisible"),
        ("FATAL\u200b", "invisible"),
        (r"STALLED \| FATAL", "grep"),
        (r"error 12 \| STALLED", "grep"),
        (r"\<FATAL\>", "grep"),
        (r"STALLED\|FATAL", "grep"),
        (r"\(STALLED\|FATAL\) error", "grep"),
        (r"error [0-9]\{2\}", "grep"),
        (r"error [0-9]\+", "grep"),
        (r"errors\? 12", "grep"),
        (r"error \\d+", "doubled backslash"),
        (r"failed \\(code 7\\)", "doubled backslash"),
        ("failed (code 7)", "special"),
        ("panel*error", "wildcard"),
        ("panel * error", "wildcard"),
    ],
)
def test_a_slip_that_alone_keeps_a_pattern_from_matching_is_named(pattern, slip):
    assert not found(check_pattern(pattern), OUTPUT)
    missed = near_miss(pattern, OUTPUT)
    assert slip in missed.slip
    assert missed.line in OUTPUT.split("\n")[1:3]
    assert near_miss(pattern, "all is well\n") is None


@pytest.mark.parametrize(
    "pattern",
    [
        "state [|] STALLED",
        r"state \| STALLED",
        r"fan \| OK",
        r"state\s*\|\s*STALLED",
        "error 12[ ]",
        "panel FATAL$",
        "err ",
        "OK\nfailed",
        r"done\(\)",
        r"\(code\)",
        r"is c\+\+",
        r"done\?",
        r"FATAL\\|STALLED",
        "^1*$",
        "(?x) STALLED \n | stopped \n",
    ],
)
def test_a_pattern_that_means_what_it_says_has_no_near_miss(pattern):
    assert not found(pattern, OUTPUT)
    assert near_miss(pattern, OUTPUT) is None


@pytest.mark.parametrize("pattern", ["one\ntwo", r"one\ntwo", r"one\n", "a|one\ntwo"])
def test_a_pattern_for_one_line_may_not_need_two(pattern):
    with pytest.raises(ValueError, match="line break"):
        check_line_pattern(pattern)


@pytest.mark.parametrize("pattern", ["one\n", r"[^\n]+", r"one\n?", r"one(\n|$)", r"C:\\new", "(?x) a \n b"])
def test_a_line_break_that_is_not_needed_is_no_reason_to_refuse(pattern):
    assert check_line_pattern(pattern) == pattern


@given(st.text("a1 \n\b\xa0\\|()[]{}<>+?*^$,", max_size=8))
def test_any_pattern_is_refused_or_can_be_tried(pattern):
    try:
        check_pattern(pattern)
    except ValueError:
        return
    missed = near_miss(pattern, "a (1)\n")
    assert missed is None or missed.line == "a (1)"
