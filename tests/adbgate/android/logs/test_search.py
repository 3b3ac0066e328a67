import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.logs.search import needles_for

PARTS = st.sampled_from(
    ["a", "b", " ", "?", "*", "+", "{0,2}", "|", "^", ".", "(?i)", "(a)", "[ab]", "\\b", "A"]
)


@pytest.mark.parametrize(
    ("pattern", "tag", "needles"),
    [("panel ready", None, (b"panel ready",)), ("^panels? up", None, (b"panel",)), ("a|b", "Tag", (b"Tag",))],
)
def test_plain_words_or_the_tag_spare_the_decoding_of_other_records(pattern, tag, needles):
    assert needles_for(pattern, tag, ["main"]) == needles


@pytest.mark.filterwarnings("ignore")
@given(st.lists(PARTS, max_size=6).map("".join), st.text("ab A", max_size=6))
def test_a_needle_never_hides_a_match(pattern, message):
    try:
        matches = re.search(pattern, message)
    except re.error:
        matches = None
    assert not matches or all(needle in message.encode() for needle in needles_for(pattern, None, ["main"]))
