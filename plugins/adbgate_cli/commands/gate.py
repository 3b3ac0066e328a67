"""`adbgate gate`"""

import argparse
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from adbgate._util.console import say, write
from adbgate._util.progress import with_progress
from adbgate._util.refusal import Refused
from adbgate._util.text import quote, visible
from adbgate.history.gate.demands import AGE, AN_AGE, WEAKENINGS, Demands, parse_age
from adbgate.history.gate.expected import expected_suites
from adbgate.history.gate.fleet import Fleet, Report
from adbgate.history.gate.judging import judge
from adbgate.history.gate.terminal import render
from adbgate.history.release import terminal
from adbgate.history.release.folder import open_release_folder, write_release
from adbgate.history.release.matrix import Matrix, judge_matrix
from adbgate.history.release.overview import overview_of
from adbgate.history.release.policy import Cell, load_policy
from adbgate.model.tags import parse_tags
from adbgate.reports.reading import A_REPORT, read_report
from adbgate.reports.writers import HTML

_DEMANDS = ("suite", "tags", "devices", "fingerprint", "max_age", "accept", "chain")


def run(args: list[str]) -> int:
    parser, now = _parser(), datetime.now(UTC)
    folder = _report_folder(args, now)
    given = parser.parse_intermixed_args(args)
    if policy := _once("--policy", given.policy):
        if beside := [key for key in _DEMANDS if getattr(given, key)]:
            raise Refused(
                f"--{beside[0].replace('_', '-')} cannot go with --policy: put `{beside[0]}` in {policy}"
            )
        name, cells = load_policy(Path(policy), now)
        matrix = judge_matrix(cells, _reports(given.reports, folder))
    elif given.reports:
        cell = _cell_of_options(given, now)
        outcome = judge(Fleet(_reports(given.reports, folder)), cell.demands)
        name, matrix = cell.suite, Matrix({cell: outcome}, [])
    else:
        parser.error("name at least one REPORT")
    if not (policy or folder):
        write(sys.stdout, render(outcome))
        return outcome.verdict.exit_code
    overview = overview_of(name, matrix, now, folder or Path())
    if folder:
        write_release(folder, overview)
        say(f"release page: {folder / HTML}")
    write(sys.stdout, terminal.render(matrix, overview) if policy else render(outcome))
    return matrix.verdict.exit_code


def _report_folder(args: list[str], now: datetime) -> Path | None:
    """It is opened before the other options are read, so that a mistake in them leaves no older PASS."""
    early = argparse.ArgumentParser(prog="adbgate gate", add_help=False, allow_abbrev=False)
    early.add_argument("--report-dir", action="append", default=[])
    name = _once("--report-dir", early.parse_known_args(args)[0].report_dir)
    if name is None or {"-h", "--help"} & set(args):
        return None
    open_release_folder(Path(name), now)
    return Path(name)


def _reports(names: list[str], folder: Path | None) -> list[Report]:
    if "" in names:
        raise Refused(
            "a REPORT is empty: name a report.html, an evidence.json, their folder or a handoff's zip"
        )
    # A pattern such as reports/* also finds the folder that an earlier gate wrote.
    names = sorted(name for name in names if not (folder and Path(name).resolve() == folder.resolve()))
    return [Report(name, read_report(Path(name))) for name in with_progress(names, "report")]


def _cell_of_options(given: argparse.Namespace, now: datetime) -> Cell:
    tags = parse_tags(given.tags)
    demands = Demands(
        suite=expected_suites(given.suite, Path.cwd(), tags),
        now=now,
        devices=_devices(_once("--devices", given.devices)),
        fingerprint=_once("--fingerprint", given.fingerprint),
        max_age=_max_age(_once("--max-age", given.max_age)),
        accept=_accepted(given.accept),
        chain=given.chain,
    )
    return Cell(given.suite, tags, demands)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="adbgate gate",
        description="Gives one verdict for a build or a release from stored reports, and asks no device.",
        epilog="Exits 0 for PASS, 1 for FAIL or INCOMPLETE, and 2 for a damaged report or a bad option.",
        allow_abbrev=False,
    )
    parser.add_argument("reports", metavar="REPORT", nargs="*", help=A_REPORT)
    for option, value, text in (
        ("--policy", "FILE", "judge a whole release by this release.toml, in place of the demands below"),
        ("--report-dir", "DIR", "write the release page and junit.xml here"),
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
    if not re.fullmatch(AGE, text):
        raise Refused(visible(f"--max-age takes {AN_AGE}, not {quote(text)}"))
    return parse_age(text)


def _accepted(lists: list[str]) -> frozenset[str]:
    names = frozenset(name.strip() for text in lists for name in text.split(","))
    if unknown := sorted(names - set(WEAKENINGS)):
        raise Refused(visible(f"--accept takes any of {','.join(WEAKENINGS)}, not {quote(unknown[0])}"))
    return names
