from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.flags import Flag, flag, parse_flags
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

FLAG = b"a.b enabled - default read-only\n"
PROFILE = {"flags": {"a.on": {}, "a.staged": {"enabled": False, "staged": True}}}
ROW = "a.on enabled - default read-write system\n"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"", b"Error: storage not found\n", 1),
        Answer(b"", b"", 127),
        Answer(FLAG, b"", 1),
        Answer(FLAG.replace(b"only", b"onlyx")),
    ],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_flags(answer)


def test_the_python_call(serve):
    probe = serve(PROFILE).probe()
    assert flag(probe, "a.staged") == Flag("a.staged", True, False, True, "default", False)
    assert flag(probe, "a.stagd") == Flag("a.stagd", False)
    assert "a.staged" in "".join(probe.evidence.likely_causes[0](probe))


@given(st.integers(0, len(ROW)), st.binary())
def test_any_answer_is_a_list_or_garbled(cut, noise):
    with suppress(Garbled, Unobservable):
        assert parse_flags(Answer(ROW.encode()[:cut] + noise))
