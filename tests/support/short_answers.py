"""What must hold for every query with a short answer."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

NAMES = st.text("abZ09._-", min_size=1, max_size=8).map("n{}".format)


def read(query, text):
    return query.read(Answer(text.encode()))


def why_garbled(query, text):
    with pytest.raises(Garbled) as caught:
        read(query, text)
    return str(caught.value)


def check_good_answer(query, text, value):
    """It is read despite CRLF and noise, refused with a bad status, and at worst garbled when damaged."""
    good = text.encode()
    assert read(query, text) == value
    assert query.read(Answer(good.replace(b"\n", b"\r\n"), b"WARNING: linker\n")) == value
    for status in (1, 255):
        with pytest.raises(Garbled, match=f"^exit status {status}" + ("$" if query.private else ": ")):
            query.read(Answer(good, b"", status))

    @given(st.integers(0, len(good) - 1), st.integers(0, 9), st.binary(max_size=6) | st.just(b"9" * 5000))
    def damage(at, cut, junk):
        with suppress(Garbled):
            assert isinstance(
                query.read(Answer(good[:at] + junk + good[at + cut :])), type(read(query, text))
            )

    damage()
