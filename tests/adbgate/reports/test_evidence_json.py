import pytest

from adbgate._util.stored import Unusable
from adbgate.reports.evidence_json import evidence_in_html, page_ending
from support import records
from support.records import as_evidence

EVIDENCE = as_evidence(records.saying(page_ending("{}")))
PAGE = f"<html><body>{page_ending(EVIDENCE)}".encode()


def test_the_evidence_comes_back_whole_even_when_it_quotes_a_report():
    assert evidence_in_html(PAGE) == EVIDENCE.encode()
    assert evidence_in_html(PAGE + b"\r\n") == EVIDENCE.encode()


def test_a_page_cut_at_any_character_is_refused():
    for length in range(len(PAGE)):
        with pytest.raises(Unusable, match="cut short"):
            evidence_in_html(PAGE[:length])


@pytest.mark.parametrize(("extra", "message"), [(PAGE, "more than one"), (b"<h1>PASS</h1>", "after its end")])
def test_a_page_with_something_appended_is_refused(extra, message):
    with pytest.raises(Unusable, match=message):
        evidence_in_html(PAGE + extra)
