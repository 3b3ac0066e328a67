"""`adbgate gate`"""

import argparse
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from adbgate._util.console import write
from adbgate._util.refusal import Refused
from adbgate._util.text import quote, visible
from adbgate.history.gate.demands import WEAKENINGS, Demands
from adbgate.history.gate.expected import expected_suites
from adbgate.history.gate.fleet import Fleet, Report
from adbgate.history.gate.judging import judge
from adbgate.history.gate.terminal import render
from adbgate.model.tags import parse_tags
from adbgate.reports.reading import A_REPORT, read_report

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def run(args: list[str]) -> int:
    given = _parser().parse_intermixed_args(args)
    if "" in given.reports:
        raise Refused(
            "a REPORT is empty: name a report.html, an evidence.json, their folder or a handoff's zip"
        )
    demands = Demands(
        suite=expected_suites(given.suite, Path.cwd(), parse_tags(given.tags)),
        now=datetime.now(UTC),
        devices=_devices(_once("--devices", given.devices)),
        fingerprint=_once("--fingerprint", given.fingerprint),
        max_age=_max_age(_once("--max-age", given.max_age)),
        accept=_accepted(given.accept),
        chain=given.chain,
    )
    outcome = judge(Fleet(Report(name, read_report(Path(name))) for name in sorted(given.reports)), demands)
    write(sys.stdout, render(outcome))
    return outcome.verdict.exit_code


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="adbgate gate",
        description="Works out the verdict again from stored reports, which add up to one fleet.",
        epilog="Exits 0 for PASS, 1 for FAIL or INCOMPLETE, and 2 for a damaged report or a bad option.",
        allow_abbrev=False,
    )
    parser.add_argument("reports", metavar="REPORT", nargs="+", help=A_REPORT)
    for option, value, text in (
        (
            "--suite",
            "SUITE",
            "a bundled name, spec, test file or folder; repeat it for several (default: sidebar)",
        ),
        ("--tags", "LIST", "the --tags that the runs had (default: none, the whole suite)"),
        ("--devices", "N", "the fewest distinct real devices (default: 1)"),
        ("--fingerprint", "TEXT", "the ro.build.fingerprint of every device (default: any one)"),
        ("--max-age", "AGE", "the oldest evidence allowed, such as 90m, 24h or 7d (default: no limit)"),
        ("--accept", "LIST", f"allow runs that were weakened by any of: {','.join(WEAKENINGS)}"),
    ):
        parser.add_argument(option, metavar=value, action="append", default=[], help=text)
    parser.add_argument(
        "--chain",
        action="store_true",
        help="demand the whole chain of `adbgate feature verify` in every report, and one build across them",
    )
    return parser


def _once(option: str, values: list[str]) -> str | None:
    """Neither an unset variable nor a second use may drop a demand."""
    if len(set(values)) > 1:
        raise Refused(f"{option} is given more than once")
    if values and not values[0].strip():
        raise Refused(f"{option} is empty")
    return values[0] if values else None


def _devices(text: str | None) -> int:
    if text is not None and not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise Refused(visible(f"--devices takes a whole number from 1, not {quote(text)}"))
    return int(text or 1)


def _max_age(text: str | None) -> timedelta | None:
    if text is None:
        return None
    if not re.fullmatch("[1-9][0-9]{0,7}[smhd]", text):
        raise Refused(visible(f"--max-age takes an age such as 30s, 90m, 24h or 7d, not {quote(text)}"))
    return timedelta(seconds=int(text[:-1]) * _SECONDS[text[-1]])


def _accepted(lists: list[str]) -> frozenset[str]:
    names = frozenset(name.strip() for text in lists for name in text.split(","))
    if unknown := sorted(names - set(WEAKENINGS)):
        raise Refused(visible(f"--accept takes any of {','.join(WEAKENINGS)}, not {quote(unknown[0])}"))
    return names
