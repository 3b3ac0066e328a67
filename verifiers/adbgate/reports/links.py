"""Links from one page to a stored report."""

import os
from pathlib import Path
from urllib.parse import quote

from adbgate.reports.writers import EVIDENCE, HTML


def link_to(report: Path, folder: Path) -> str:
    """Return the link from `folder` to a report, or to its page if it has one.

    `reports/latest` is resolved, since the next run moves it.
    """
    page = (report.parent if report.name == EVIDENCE else report) / HTML
    target = os.path.realpath(page if page.is_file() else report)
    return quote(os.fsencode(os.path.relpath(target, os.path.realpath(folder))))
