import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.selinux import context_in, parse_mode, spelled_like
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

LABEL = "u:object_r:a_file:s0"


def test_a_mode_beside_a_refusal_is_garbled():
    with pytest.raises(Garbled):
        parse_mode(Answer(b"Enforcing\n", b"enforcing status: Permission denied\n", 1))


def test_words_in_place_of_a_label_are_no_label():
    assert [context_in(text) for text in (LABEL, f"{LABEL} x", "?")] == [LABEL, None, None]


def test_a_label_is_spelled_like_the_expected_one():
    assert [spelled_like(expected, LABEL) for expected in ("b", "u:r:b:s0")] == ["a_file", LABEL]


@given(st.binary(), st.binary(), st.integers(0, 1))
def test_the_parser_gives_a_mode_or_garbled(stdout, stderr, status):
    with contextlib.suppress(Garbled, Unobservable):
        assert parse_mode(Answer(stdout, stderr, status)).mode in ("enforcing", "permissive", "disabled")
