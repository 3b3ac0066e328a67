import pytest
from pydantic import ValidationError

from adbgate.spec.kinds.property import PropertyCheck

RANGE = {"min": 0, "max": 10}
WANTED = "expected a whole number from 0 to 10"


@pytest.mark.parametrize(
    ("table", "value", "expected"),
    [
        (RANGE, "0", "PASS = '0'"),
        (RANGE, "10", "PASS = '10'"),
        *((RANGE, bad, f"FAIL = '{bad}', {WANTED}") for bad in ("-1", "11", "1_0", " 1", "1.0", "")),
        ({"min": 0}, "-1", "FAIL = '-1', expected a whole number of at least 0"),
        ({"max": 0}, "1", "FAIL = '1', expected a whole number of at most 0"),
        ({"min": 1, "max": 1}, "1", "PASS = '1'"),
        (RANGE, None, "FAIL not set"),
        (RANGE | {"default": "5"}, None, "PASS not set (assuming '5')"),
        (RANGE | {"default": "5"}, "11", f"FAIL = '11', {WANTED}"),
        ({"equals": "1", "default": "0"}, None, "FAIL not set (assuming '0'), expected '1'"),
    ],
)
def test_ranges_and_defaults(table, value, expected):
    finding = PropertyCheck(name="a", **table).judge(value)
    assert f"{finding.status} {finding.message}" == expected.replace("'", '"')


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"min": 2, "max": 1}, "'min' is greater"),
        ({"min": 0, "equals": "1"}, "exactly one"),
        ({"default": "1"}, "exactly one"),
        ({"absent": True, "default": "1"}, "cannot go with 'default'"),
        ({"min": 0, "default": "1", "if_missing": "skip"}, "cannot go with 'if_missing'"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(table, words):
    with pytest.raises(ValidationError, match=words):
        PropertyCheck(name="a", **table)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("[[:digit:]]+", "has grep's"),
        ("[^[:space:]]", "has grep's"),
        ("[[a]", "escape"),
        ("[a&&b]", "escape"),
    ],
)
def test_a_pattern_that_python_would_read_otherwise_is_refused(pattern, words):
    with pytest.raises(ValidationError, match=words):
        PropertyCheck(name="a", matches=pattern)
