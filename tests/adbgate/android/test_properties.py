import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.properties import PROPERTIES, Properties, one_property
from adbgate.model.errors import Unobservable
from support.short_answers import NAMES, check_good_answer, read, why_garbled

PROPERTY = one_property("x")
HIDING = {"hidden_properties": ["vendor."], "properties": {"vendor.mode": "fast"}}


@pytest.mark.parametrize(
    ("query", "text", "value"),
    [
        (PROPERTY, "a\nb \n", "a\nb "),
        (PROPERTIES, "[a]: [x\n\ny]\n[b]: []\n", Properties({"a": "x\n\ny", "b": ""}, True)),
    ],
)
def test_a_good_answer_is_read_only_when_it_is_whole(query, text, value):
    check_good_answer(query, text, value)


@pytest.mark.parametrize(
    ("query", "text", "why"),
    [
        (PROPERTY, "1", 'expected a whole line of text, got "1"'),
        (PROPERTIES, "", "the list of properties is empty"),
        (PROPERTIES, "[a]: [1]\n[b]: [2", "the list of properties is cut short"),
        (PROPERTIES, "oops\n[a]: [1]\n", 'expected [name]: [value], got "oops"'),
    ],
)
def test_a_bad_answer_is_refused_with_the_reason(query, text, why):
    assert why_garbled(query, text) == why


@given(st.dictionaries(NAMES, st.text("a[]\n\x0c"), min_size=1, max_size=5))
def test_properties_are_read_back(values):
    listing = "".join(f"[{name}]: [{value}]\n" for name, value in sorted(values.items()))
    assert read(PROPERTIES, listing).values == values
    assert [read(PROPERTY, f"{value}\n") for value in values.values()] == list(values.values())


@pytest.mark.parametrize(
    "listing",
    ["[b]: []\n[a]: []\n", "[a]: [1]\n[a]: [2]\n", "[a]: [1\n[b]: [2]\n", "[a]: [1]\nx]\n[b]: [2]\n"],
)
def test_a_list_of_properties_that_can_be_read_in_two_ways_says_so(listing):
    assert read(PROPERTIES, listing).unambiguous is False


def test_python_cannot_take_a_hidden_property_for_an_unset_one(serve):
    device = serve(HIDING).device()
    assert device.getprop("unset") == ""
    with pytest.raises(Unobservable, match=r"vendor\.mode is labelled vendor_default_prop"):
        device.getprop("vendor.mode")
