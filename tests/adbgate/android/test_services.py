import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.android.services import PACKAGE_SERVICE_IS_UP, SERVICES
from adbgate.model.errors import Garbled
from support.short_answers import NAMES, check_good_answer, read, why_garbled


@pytest.mark.parametrize(
    ("query", "text", "value"),
    [
        (
            SERVICES,
            "Found 2 services:\n0\ta.I/default: []\n1\tb: [x: [y]]\n",
            {"a.I/default": "", "b": "x: [y]"},
        ),
        (PACKAGE_SERVICE_IS_UP, "Service package: found\n", True),
        (PACKAGE_SERVICE_IS_UP, "Service package: not found\n", False),
    ],
)
def test_a_good_answer_is_read_only_when_it_is_whole(query, text, value):
    check_good_answer(query, text, value)


@pytest.mark.parametrize(
    ("query", "text", "why"),
    [
        (SERVICES, "", 'expected "Found N services:", got ""'),
        (SERVICES, "oops\n", 'expected "Found N services:", got "oops"'),
        (
            SERVICES,
            "Found 0 services:\n",
            "0 services are listed, which means that servicemanager did not answer",
        ),
        (SERVICES, "Found 2 services:\n0\ta: []\n", "the header promises 2 services, but 1 are listed"),
        (SERVICES, "Found 0 services:\n0\ta: []\n", "the header promises 0 services, but 1 are listed"),
        (SERVICES, "Found 1 services:\n1\ta: []\n", 'expected row 0 of the service list, got "1\ta: []"'),
        (SERVICES, "Found 1 services:\n0\ta: [\n", 'expected row 0 of the service list, got "0\ta: ["'),
        (PACKAGE_SERVICE_IS_UP, "found", 'expected found or not found, got "found"'),
    ],
)
def test_a_bad_answer_is_refused_with_the_reason(query, text, why):
    assert why_garbled(query, text) == why


@given(st.dictionaries(NAMES, st.text("a.[]: \t\x0c\u2028"), min_size=1, max_size=5))
def test_services_are_read_back_and_a_list_that_lacks_a_line_is_refused(services):
    lines = [f"Found {len(services)} services:\n"]
    lines += [f"{row}\t{name}: [{descriptor}]\n" for row, (name, descriptor) in enumerate(services.items())]
    assert read(SERVICES, "".join(lines)) == services
    for lost in range(len(lines)):
        with pytest.raises(Garbled):
            read(SERVICES, "".join(lines[:lost] + lines[lost + 1 :]))


@pytest.mark.parametrize(
    "listing", ["Found 1 services: error\n0\tsidebar: []\n", "Found 1 services:\n0\tsidebar: [] error\n"]
)
def test_a_service_list_with_text_after_a_line_is_refused(listing):
    with pytest.raises(Garbled, match=r"^expected "):
        read(SERVICES, listing)
