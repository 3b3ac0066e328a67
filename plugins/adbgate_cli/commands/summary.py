"""`adbgate summary`"""

import argparse
import sys
from pathlib import Path

from adbgate._util.console import write
from adbgate.reports.markdown import render_markdown
from adbgate.reports.reading import A_REPORT, read_report


def run(args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="adbgate summary",
        description="Prints a report as Markdown, for a CI job's summary. `adbgate gate` is what judges it.",
        epilog="Exit status: 0 when it is printed, whatever the result; 2 when the report is refused.",
        allow_abbrev=False,
    )
    parser.add_argument("report", metavar="REPORT", type=Path, help=A_REPORT)
    write(sys.stdout, render_markdown(read_report(parser.parse_args(args).report)))
    return 0
