from dataclasses import fields

import pytest

from adbgate_cli.agent.work import Work

WHOLE = {each.name: {"frameworks/base": "1"} for each in fields(Work)}


@pytest.mark.parametrize("name", WHOLE)
def test_a_field_of_another_type_is_damage(name):
    assert vars(Work.from_json(WHOLE)) == WHOLE
    for value in (None, [], "", {"frameworks/base": 1}):
        with pytest.raises(ValueError, match="does not describe sources"):
            Work.from_json(WHOLE | {name: value})
