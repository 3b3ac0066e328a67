"""Writes and finds what programs read in every report.html: the result tag and the evidence."""

from contextlib import suppress
from html import escape
from pathlib import Path

from adbgate._util.stored import open_regular
from adbgate._util.text import visible
from adbgate.model.record import Record, Result
from adbgate.model.verdict import Verdict
from adbgate.reports.evidence_json import dump_evidence
from adbgate.reports.wording import caveats

_OPEN = '<script type="application/json" id="adbgate-evidence">'
_CLOSE = "</script></body></html>"
SUMMARY_PAGE = '<meta name="adbgate-page"'
"""Near the top of a release page or a history page."""


class EvidenceError(ValueError):
    """Evidence that is damaged, or that this version of adbgate cannot read."""


def result_label(record: Record, result: Result) -> str:
    """Return the result, marked when it is a pass that no real device earned."""
    if result is Result.PASS and record.source != "device":
        return f"PASS-{record.source.upper()}"
    return result.value


def result_tag(label: str) -> str:
    return f'<meta name="adbgate-result" content="{label}">'


def page_ending(evidence: str) -> str:
    """Return the end of a page. It holds the evidence, so that a file cut anywhere has lost part of that."""
    return f"{_OPEN}{evidence}{_CLOSE}"


def render_placeholder(record: Record, verdict: Verdict) -> str:
    """Return the page of a run that has not ended. It is written at start-up, so it needs no Jinja."""
    paragraphs = [
        f"Run {record.run_id} started at {record.started_at} and has no result.",
        "It is still running, or it was refused or killed, or its reports could not be written.",
        *caveats(record),
    ]
    text = "".join(f"<p>{escape(visible(paragraph))}</p>\n" for paragraph in paragraphs)
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n{result_tag(Result.INCOMPLETE)}\n'
        "<title>adbgate: INCOMPLETE</title></head>\n"
        f"<body><h1>INCOMPLETE</h1>\n{text}{page_ending(dump_evidence(record, verdict))}"
    )


def evidence_in_html(page: bytes) -> bytes:
    """Return the bytes of evidence.json that a report.html carries, or raise EvidenceError."""
    opening, closing = _OPEN.encode(), _CLOSE.encode()
    if page.count(opening) > 1:
        raise EvidenceError("the report holds more than one block of evidence")
    if SUMMARY_PAGE.encode() in page[:1024]:
        raise EvidenceError("it is a page about other reports, and not the report of a run")
    start = page.find(opening)
    if start < 0:
        raise EvidenceError("the report holds no evidence: it is cut short, or adbgate did not write it")
    end = page.find(closing, start)
    if end < 0:
        raise EvidenceError("the report is cut short")
    if page[end + len(closing) :].strip():
        raise EvidenceError("the report goes on after its end")
    return page[start + len(opening) : end]


def is_summary_page(path: Path) -> bool:
    """Tell whether a file is a release page or a history page, and so no report of a run."""
    with suppress(OSError), open_regular(path) as file:
        return SUMMARY_PAGE.encode() in file.read(1024)
    return False
