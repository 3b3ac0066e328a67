"""`adbgate gate`"""

import argparse
import re
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from adbgate._util.console import say, write
from adbgate._util.progress_bar import with_progress
from adbgate._util.refusal import Refused
from adbgate._util.text import quote
from adbgate.history.gate.attempts import Fleet, Report
from adbgate.history.gate.demands import AGE, AN_AGE, WEAKENINGS, Demands, parse_age
from adbgate.history.gate.expected import expected_suites
from adbgate.history.gate.outcome import judge, render
from adbgate.history.release.matrix import Matrix, judge_matrix
from adbgate.history.release.overview import overview_of
from adbgate.history.release.policy import Cell, load_policy
from adbgate.history.release.release_page import open_release_folder, render_matrix, write_release
from adbgate.model.tags import parse_tags
from adbgate.reports.folder import HTML
from adbgate.reports.stored_report import A_REPORT, read_report
from adbgate.run.bundled import DEFAULT_IN_WORDS
from adbgate.run.suite import choose_default
from adbgate_cli.arguments import RefusingParser, not_empty

_DEMANDS = ("suite", "tags", "devices", "fingerprint", "max_age", "accept", "chain")


def run(args: list[str]) -> int:
    """Judge stored reports by the options' demands or by a policy, and print one verdict."""
    parser, now = _parser(), datetime.now(UTC)
    folder = _report_folder(args, now)
    given = parser.parse_intermixed_args(args)
    policy = given.policy
    if policy:
        beside = [key for key in _DEMANDS if getattr(given, key)]
        if beside:
            raise Refused(
                f"--{beside[0].replace('_', '-')} cannot go with --policy: put `{beside[0]}` in {policy}"
            )
        name, cells = load_policy(Path(policy), now)
        matrix = judge_matrix(cells, _reports(given.reports, folder))
    elif given.reports:
        cell = _cell_of_options(given, now)
        outcome = judge(Fleet(_reports(given.reports, folder)), cell.demands)
        name, matrix = cell.suite, Matrix({cell: outcome})
    else:
        parser.error("name at least one REPORT")
    if not (policy or folder):
        write(sys.stdout, render(outcome))
        return outcome.verdict.exit_code
    overview = overview_of(name, matrix, now, folder or Path())
    if folder:
        write_release(folder, overview)
        say(f"release page: {folder / HTML}")
    write(sys.stdout, render_matrix(matrix, overview) if policy else render(outcome))
    return matrix.verdict.exit_code


def _report_folder(args: list[str], now: datetime) -> Path | None:
    """Open --report-dir before the other options are read, so that a mistake in them leaves no older PASS."""
    early = RefusingParser(add_help=False)
    early.add_argument("--report-dir", action=_Once, type=not_empty)
    name = early.parse_known_args(args)[0].report_dir
    if name is None or {"-h", "--help"} & set(args):
        return None
    open_release_folder(Path(name), now)
    return Path(name)


def _reports(names: list[str], folder: Path | None) -> list[Report]:
    """Read the named reports, in the order of their names."""
    # A pattern such as reports/* also finds the folder that an earlier gate wrote.
    names = sorted(name for name in names if not (folder and Path(name).resolve() == folder.resolve()))
    return [Report(name, read_report(Path(name))) for name in with_progress(names, "report")]


def _cell_of_options(given: argparse.Namespace, now: datetime) -> Cell:
    """Return the options' demands as the one cell of a release."""
    suites, tags = given.suite or [choose_default(Path.cwd())], parse_tags(given.tags)
    demands = Demands(
        suite=expected_suites(suites, Path.cwd(), tags),
        now=now,
        devices=given.devices or 1,
        fingerprint=given.fingerprint,
        max_age=given.max_age,
        accept=frozenset(given.accept),
        chain=given.chain,
    )
    return Cell(suites, tags, demands)


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog="adbgate gate",
        description="Gives one verdict for a build or a release from stored reports, and asks no device.",
        epilog="Exits 0 for PASS, 1 for FAIL or INCOMPLETE, and 2 for a damaged report or a bad option.",
    )
    add = parser.add_argument
    add_once = partial(add, action=_Once, type=not_empty)
    add_repeated = partial(add, action="append", default=[])
    add("reports", metavar="REPORT", nargs="*", type=not_empty, help=A_REPORT)
    add_once(
        "--policy",
        metavar="FILE",
        help="judge a whole release by this release.toml, in place of the demands below",
    )
    add_once("--report-dir", metavar="DIR", help="write the release page and junit.xml here")
    add_repeated(
        "--suite",
        help=f"a bundled name, spec, test file or folder; may be repeated (default: {DEFAULT_IN_WORDS})",
    )
    add_repeated(
        "--tags", metavar="LIST", help="the --tags that the runs had (default: none, the whole suite)"
    )
    add_once("--devices", metavar="N", type=_count, help="the fewest distinct real devices (default: 1)")
    add_once(
        "--fingerprint", metavar="TEXT", help="the ro.build.fingerprint of every device (default: any one)"
    )
    add_once(
        "--max-age",
        metavar="AGE",
        type=_age,
        help="the oldest evidence allowed, such as 90m, 24h or 7d (default: no limit)",
    )
    add_repeated(
        "--accept",
        metavar="LIST",
        action="extend",
        type=_weakenings,
        help=f"allow runs that were weakened by any of: {','.join(WEAKENINGS)}",
    )
    add(
        "--chain",
        action="store_true",
        help="demand the whole chain of `adbgate feature verify` in every report, and one build across them",
    )
    return parser


class _Once(argparse.Action):
    """Stores an option's value, and rejects a different second one, which would drop a demand."""

    def __call__(self, parser: Any, given: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, "is given more than once")
        setattr(given, self.dest, value)


def _count(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"takes a whole number from 1, not {quote(text)}")
    return int(text)


def _age(text: str) -> timedelta:
    if not re.fullmatch(AGE, text):
        raise argparse.ArgumentTypeError(f"takes {AN_AGE}, not {quote(text)}")
    return parse_age(text)


def _weakenings(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in WEAKENINGS:
            raise argparse.ArgumentTypeError(f"takes any of {','.join(WEAKENINGS)}, not {quote(name)}")
    return names
