"""`adbgate compare`"""

import sys
from pathlib import Path

from adbgate._util.console import write
from adbgate.history.comparison import as_json, as_text, compare
from adbgate.reports.stored_report import A_REPORT, read_report
from adbgate_cli.arguments import RefusingParser


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate compare",
        description="Says what changed between two runs: checks, crashes, denials, waivers and builds.",
        epilog="Exits 1 on a regression or a removed check, 2 if a report cannot be read, and otherwise 0.",
    )
    parser.add_argument("old", metavar="OLD", type=Path, help=A_REPORT)
    parser.add_argument("new", metavar="NEW", type=Path, help="the same, of the later run")
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    given = parser.parse_args(args)
    comparison = compare(read_report(given.old), read_report(given.new), (given.old, given.new))
    write(sys.stdout, as_json(comparison) if given.json else as_text(comparison))
    return 1 if comparison.regressions else 0
