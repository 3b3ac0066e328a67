from hypothesis import given
from hypothesis import strategies as st

from adbgate._util.text import decode, quote, shorten, visible, visible_lines


def test_bytes_that_are_not_utf8_are_spelled_out():
    assert decode(b"caf\xc3\xa9 \xff") == "café \\xff"


def test_control_and_direction_characters_are_spelled_out():
    assert visible("é\n\x1b[2J\u202e\u2028") == "é\\n\\x1b[2J\\u202e\\u2028"
    assert visible_lines("a\tb\r\nc") == "a\tb\\r\nc"


@given(st.text(st.characters()))
def test_visible_text_is_one_printable_line(text):
    assert visible(text).isprintable()


def test_only_text_over_the_limit_is_cut():
    assert shorten("x" * 200) == "x" * 200
    assert shorten("x" * 201) == "x" * 197 + "..."
    assert quote("x" * 121) == '"' + "x" * 117 + '..."'
