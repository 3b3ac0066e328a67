"""The two parts of report.html that programs read: the result tag and the evidence."""

from adbgate.record import Record, Result
from adbgate.verdict import Verdict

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


def evidence_in_html(text: str) -> str:
    """The text of evidence.json, as a report.html carries it."""
    if text.count(_OPEN) > 1:
        raise EvidenceError("the report holds more than one block of evidence")
    _, opened, rest = text.partition(_OPEN)
    if not opened:
        raise EvidenceError("the report holds no evidence: it is cut short, or adbgate did not write it")
    evidence, closed, after = rest.partition(_CLOSE)
    if not closed:
        raise EvidenceError("the report is cut short")
    if after.strip():
        raise EvidenceError("the report goes on after its end")
    return evidence
