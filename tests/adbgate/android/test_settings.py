import pytest

from adbgate.android.settings import device_config, parse_stored, parse_stored_names
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer


@pytest.mark.parametrize(
    "answer",
    [Answer(b"1\n", b"SecurityException: no\n"), Answer(b"1\n", b"", 255)],
)
def test_a_nearly_right_answer_is_garbled(answer):
    with pytest.raises(Garbled):
        parse_stored(answer)


def test_a_bad_name_is_not_sent(answering):
    with pytest.raises(ValueError, match=r"^not a name"):
        device_config(answering({}), "a", "")


def test_only_settings_with_values_are_listed():
    assert parse_stored_names(Answer(b"a=1\nmore of it\nb=null\n")) == {"a"}
