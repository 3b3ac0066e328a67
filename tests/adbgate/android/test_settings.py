from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.settings import device_config, parse_stored, parse_stored_names
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer
from support.fakes import device_on

STORED = {"secure": {"panel": "1", "empty": "", "$(reboot)a'b": "x\ny"}, "10.secure.panel": "2"}
PROFILE = {"users": [0, 10], "settings": STORED}


@pytest.mark.parametrize(
    "answer",
    [Answer(b"1\n", b"SecurityException: no\n"), Answer(b"1\n", b"", 255)],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_stored(answer)


def test_a_bad_name_is_not_sent(answering):
    with pytest.raises(ValueError, match=r"not a name"):
        device_config(answering({}), "a", "")


def test_only_settings_with_values_are_listed():
    assert parse_stored_names(Answer(b"a=1\nmore of it\nb=null\n")) == {"a"}


@pytest.mark.parametrize("answer", [Answer(b""), Answer(b"nul"), Answer(b"null\n", b"Failure calling\n")])
def test_status_0_is_not_enough(answer):
    with pytest.raises(Garbled):
        parse_stored(answer)


def test_the_call_follows_the_current_user_and_finds_the_right_namespace(serve):
    probe = serve(PROFILE | {"current_user": 10}).probe()
    assert (device_on(probe).setting("secure", "panel"), device_on(probe).setting("secure", "panel", 0)) == (
        "2",
        "1",
    )
    assert device_on(probe).setting("global", "panel") is None
    assert list(probe.evidence.likely_causes[0](probe)) == ["panel is set in the secure namespace"]
    for namespace, name in (("secure", "--user"), ("config", "panel")):
        with pytest.raises(ValueError, match="not "):
            device_on(probe).setting(namespace, name)


@given(st.text("nul =x\n").filter(lambda text: text != "null"))
def test_a_value_is_read_back(value):
    assert parse_stored(Answer(f"{value}\n".encode())) == value


@given(st.builds(Answer, st.binary(), st.binary(), st.sampled_from([0, 255])))
def test_any_answer_is_a_value_or_garbled(answer):
    parse_stored_names(answer)
    with suppress(Garbled, Unobservable):
        parse_stored(answer)
