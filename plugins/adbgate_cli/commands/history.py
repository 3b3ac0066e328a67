"""`adbgate history`"""

import gc
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.console import say, write
from adbgate._util.progress_bar import with_progress
from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate.history.trends import history_page
from adbgate.history.trends.counting import HistoryCounts
from adbgate.history.trends.report_search import find_reports
from adbgate.history.trends.trends import History, history_of
from adbgate.reports.folder import replace_reports
from adbgate.reports.stored_report import skim_report
from adbgate.reports.wording import first_few
from adbgate_cli.arguments import RefusingParser, not_empty


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate history",
        description="Shows checks, crashes and measurements across the builds of stored reports.",
        epilog="It gives no verdict. Exit status: 0, or 2 when it finds no report or cannot write the page.",
    )
    parser.add_argument(
        "reports", metavar="REPORTS", nargs="+", help="reports, or folders to search for them"
    )
    parser.add_argument("--report-dir", metavar="DIR", type=not_empty, help=f"write {history_page.PAGE} here")
    parser.add_argument("--json", action="store_true", help="print all of it as JSON")
    given = parser.parse_intermixed_args(args)
    # Each report makes hundreds of objects and no cycle, and collecting would take a fifth of the time.
    gc.set_threshold(1_000_000)
    history = _read(find_reports(given.reports))
    say(*(f"adbgate: left out: {why}" for why in first_few(history.damaged, 20)), to=sys.stderr)
    if given.json:
        write(sys.stdout, json.dumps(history, default=vars, indent=1) + "\n")
    else:
        say(*history_page.lines(history))
    if given.report_dir:
        page = _write_page(history, Path(given.report_dir))
        say(f"history page: {page}", to=sys.stderr if given.json else sys.stdout)
    return 0


def _read(names: list[str]) -> History:
    counts, damaged = HistoryCounts(), []
    for name in with_progress(names, "report"):
        try:
            counts.add(name, skim_report(Path(name)))
        except Refused as error:
            damaged.append(str(error))
    return history_of(counts, damaged, datetime.now(UTC).date())


def _write_page(history: History, folder: Path) -> Path:
    try:
        replace_reports(folder, {history_page.PAGE: history_page.render_page(history, folder)})
    except OSError as error:
        raise Refused(visible(f"cannot write the history page to {folder}: {error.strerror}")) from None
    return folder / history_page.PAGE
