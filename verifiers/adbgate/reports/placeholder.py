"""The report.html of a run that has not ended. It is written at start-up, so it uses no template engine."""

from html import escape

from adbgate._util.text import visible
from adbgate.model.record import Record, Result
from adbgate.reports.embedded import page_ending, result_tag
from adbgate.reports.wording import caveats


def render_placeholder(record: Record, evidence: str) -> str:
    paragraphs = [
        f"Run {record.run_id} started at {record.started_at} and has no result.",
        "It is still running, or it was refused or killed, or its reports could not be written.",
        *caveats(record),
    ]
    lines = [
        "<!DOCTYPE html>",
        '<html lang="en"><head><meta charset="utf-8">',
        result_tag(Result.INCOMPLETE),
        "<title>adbgate: INCOMPLETE</title></head>",
        "<body><h1>INCOMPLETE</h1>",
        *(f"<p>{escape(visible(paragraph))}</p>" for paragraph in paragraphs),
        page_ending(evidence),
    ]
    return "\n".join(lines)
