"""Lists the files of a report folder, each with its writer. A new format is a function and a line here."""

import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from adbgate.model.record import Record
from adbgate.model.verdict import Verdict
from adbgate.reports.embedded import render_placeholder
from adbgate.reports.evidence_json import dump_evidence
from adbgate.reports.junit import render_junit

HTML = "report.html"
JUNIT = "junit.xml"
EVIDENCE = "evidence.json"


def _render_page(record: Record, verdict: Verdict) -> str:
    from adbgate.reports.page import render_page  # Jinja is slow to load, and a run starts without it.

    return render_page(record, verdict)


WRITERS: dict[str, Callable[[Record, Verdict], str]] = {
    HTML: _render_page,
    JUNIT: render_junit,
    EVIDENCE: dump_evidence,
}
"""The evidence is the last to show a result, and the first to lose one."""
PLACEHOLDER_WRITERS = dict(reversed((WRITERS | {HTML: render_placeholder}).items()))


def link_to(report: Path, folder: Path) -> str:
    """Return the link from `folder` to a report, or to its page if it has one.

    `reports/latest` is resolved, since the next run moves it.
    """
    page = (report.parent if report.name == EVIDENCE else report) / HTML
    target = os.path.realpath(page if page.is_file() else report)
    return quote(os.fsencode(os.path.relpath(target, os.path.realpath(folder))))
