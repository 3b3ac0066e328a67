"""`adbgate summary`"""

import sys
from pathlib import Path

from adbgate._util.console import write
from adbgate.history.release.release_page import read_release, render_release
from adbgate.model.verdict import decide
from adbgate.reports.evidence_json import is_summary_page
from adbgate.reports.folder import HTML
from adbgate.reports.markdown import render_markdown
from adbgate.reports.stored_report import A_REPORT, read_report
from adbgate_cli.arguments import RefusingParser


def run(args: list[str]) -> int:
    """Print a report or a release page as Markdown."""
    parser = RefusingParser(
        prog="adbgate summary",
        description="Prints a report as Markdown, for a CI job's summary. `adbgate gate` is what judges it.",
        epilog="Exit status: 0 when it is printed, whatever the result; 2 when the report is refused.",
    )
    parser.add_argument(
        "report", metavar="REPORT", type=Path, help=f"{A_REPORT}; or a release page or its folder"
    )
    path = parser.parse_args(args).report
    page = path / HTML if path.is_dir() else path
    if is_summary_page(page):
        write(sys.stdout, render_release(read_release(page)))
    else:
        record = read_report(path)
        write(sys.stdout, render_markdown(record, decide(record)))
    return 0
