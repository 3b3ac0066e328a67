"""The two parts of report.html that programs read: the result tag and the evidence."""

from adbgate.model.record import Record, Result
from adbgate.model.verdict import Verdict

_OPEN = '<script type="application/json" id="adbgate-evidence">'
_CLOSE = "</script></body></html>"


class EvidenceError(ValueError):
    """Evidence that is damaged, or that this version of adbgate cannot read."""


def result_label(record: Record, verdict: Verdict) -> str:
    """The result, marked when it is a pass that no real device earned."""
    if verdict.result is Result.PASS and record.source != "device":
        return f"PASS-{record.source.upper()}"
    return verdict.result.value


def result_tag(label: str) -> str:
    return f'<meta name="adbgate-result" content="{label}">'


def page_ending(evidence: str) -> str:
    """The evidence ends the page, so that a file cut anywhere has lost part of this."""
    return f"{_OPEN}{evidence}{_CLOSE}"


def evidence_in_html(page: bytes) -> bytes:
    """The bytes of evidence.json, as a report.html carries them."""
    opening, closing = _OPEN.encode(), _CLOSE.encode()
    if page.count(opening) > 1:
        raise EvidenceError("the report holds more than one block of evidence")
    if (start := page.find(opening)) < 0:
        raise EvidenceError("the report holds no evidence: it is cut short, or adbgate did not write it")
    if (end := page.find(closing, start)) < 0:
        raise EvidenceError("the report is cut short")
    if page[end + len(closing) :].strip():
        raise EvidenceError("the report goes on after its end")
    return page[start + len(opening) : end]
