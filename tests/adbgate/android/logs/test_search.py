import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from adbgate.android.logs.search import search_for
from adbgate.android.logs.slips import NearMisses

SIGNS = ["a", "b", " ", "?", "*", "+", "{0,2}", "{", "}", "|", "^", ".", "(?i)", "(?x)", "(", "(?!", ")", "A"]
PARTS = st.sampled_from([*SIGNS, "[ab]", "[|]", r"\b", r"\|", r"\(", r"\x61", "(?#a)", "(a|b)"])


@pytest.mark.parametrize(
    ("pattern", "tag", "needles"),
    [
        ("panel ready", None, (b"panel ready",)),
        ("^panels? up", None, (b"panel",)),
        ("a|b", "Tag", (b"Tag",)),
        (r"FATAL EXCEPTION|(ANR|Crash) in \(x", None, (b"FATAL EXCEPTION", b" in (x")),
        ("(?i).*Stalled", None, (b"stalled",)),
        (r"stalled|\d+", None, ()),
    ],
)
def test_plain_words_or_the_tag_spare_the_decoding_of_other_records(pattern, tag, needles):
    assert search_for(re.compile(pattern), tag, ["main"]).needles == needles


@pytest.mark.filterwarnings("ignore")
@given(st.lists(PARTS, max_size=7).map("".join), st.text("ab A|({", max_size=6))
@example("ab(?#a)?", "a")
@example(r"\x61b", "ab")
@example("(?x)a b", "ab")
@example("a{0,2}", "b")
def test_a_needle_never_hides_a_match(pattern, message):
    try:
        compiled = re.compile(pattern)
    except re.error:
        return
    search = search_for(compiled, None, ["main"])
    record = message.lower() if search.any_case else message
    if compiled.search(message) and search.needles:
        assert any(needle in record.encode() for needle in search.needles)


@pytest.mark.parametrize("pattern", ["FATAL EXCEPTION|ANR in ", r"(?i)fan.*stalled \d+ ", r"^\d+$", " err "])
def test_looking_for_a_slip_does_not_decode_the_whole_log_again(pattern):
    assert all(search.needles for search in NearMisses(pattern, None).searches(["main", "crash"]))
