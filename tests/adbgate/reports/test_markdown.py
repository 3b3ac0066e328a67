import re

import pytest

from adbgate.reports.markdown import code
from support import records
from support.records import as_markdown


def test_a_failure_says_why() -> None:
    lines = as_markdown(records.failing()).splitlines()
    assert lines[0] == "## adbgate: FAIL"
    assert (
        "- **FAIL** `crash buffer has 1 crash: com.android.sidebar, java.lang.NullPointerException`" in lines
    )
    assert "  - expected: `no crash since boot`" in lines


def test_a_fake_is_marked_in_the_heading() -> None:
    assert as_markdown(records.passing(source="fake")).startswith("## adbgate: PASS (fake)\n")


def test_an_unfinished_run_gives_its_reason() -> None:
    lines = as_markdown(records.passing(finished_at=None)).splitlines()
    assert lines[0] == "## adbgate: INCOMPLETE"
    assert "- `the run did not finish`" in lines


@pytest.mark.parametrize(
    ("text", "span"), [("a`b", "``a`b``"), ("``", "``` `` ```"), ("a\n# b", "`a\\n# b`")]
)
def test_text_cannot_end_its_span(text: str, span: str) -> None:
    assert code(text) == span


def test_no_free_text_is_outside_a_span() -> None:
    page = as_markdown(records.saying("`EVIL``\n# EVIL <b>EVIL</b> [EVIL](x) `"))
    assert "EVIL" in page
    assert "EVIL" not in re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", page)


def test_a_large_fleet_is_cut_and_says_so() -> None:
    page = as_markdown(records.passing(tuple(f"d{n}" for n in range(30))))
    assert page.endswith("- and 5 more in the report\n")
