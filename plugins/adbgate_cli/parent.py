"""The parent of `adbgate verify`: gives the verdict from what its child, pytest, reported.

The child cannot print after the verdict, choose the exit status or write a report.
"""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path

from adbgate import options, suites
from adbgate.console import write
from adbgate.entries import Refusal, Stopped
from adbgate.errors import Refused
from adbgate.ledger import Ledger
from adbgate.reports.folder import ReportFolder, warm_up
from adbgate.reports.publish import open_folder, publish
from adbgate.version import __version__
from adbgate_cli.arguments import RefusingParser, likely_typos, report_dir_only
from adbgate_cli.supervisor import Child, Mode

PYTEST_USAGE_ERROR = 4
NOT_STARTED = "pytest could not start; its message is above"


def _parser() -> argparse.ArgumentParser:
    made = RefusingParser(
        prog="adbgate verify",
        usage="%(prog)s [SUITE ...] [OPTIONS] [PYTEST OPTIONS]",
        description=f"SUITE is a bundled name (default {suites.DEFAULT}), a spec, a test file or a folder.",
        epilog="Exit status: 0 for RESULT PASS, 1 for FAIL or INCOMPLETE, 2 when the run is refused.",
        allow_abbrev=False,
    )
    made.add_argument("--version", action="version", version=f"adbgate {__version__}")
    options.declare(made.add_argument)
    return made


def supervise(args: list[str], child: Child) -> int:
    try:
        given, rest = _parse(args)
    except Refused:
        open_folder(report_dir_only(args))
        raise
    folder = open_folder(given)
    plain = _is_plain(rest)
    ledger = follow(child, "plain" if plain else "project" if any(map(_is_python, rest)) else "alone")
    if ledger.refusal == NOT_STARTED:
        ledger.refusal = "\n".join([NOT_STARTED, *likely_typos(rest)])
    if not (plain or ledger.refusal):
        write(sys.stdout, "\n")
    return publish(ledger, folder, *_folder_from_ini(ledger, given, folder))


def follow(child: Child, mode: Mode) -> Ledger:
    """Lets the child run to its end."""
    ledger = Ledger()
    child.release(mode)
    warm_up()
    status = child.follow(ledger)
    if status == PYTEST_USAGE_ERROR and not ledger.finished:
        ledger.note(Refusal(NOT_STARTED))
    elif status or not ledger.finished:
        ledger.note(
            Stopped(
                f"pytest was killed by signal {-status}"
                if status < 0
                else f"pytest quit with status {status}"
            )
        )
    return ledger


def _parse(args: list[str]) -> tuple[argparse.Namespace, list[str]]:
    try:
        added = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    except ValueError as error:
        raise Refused(f"PYTEST_ADDOPTS: {error}") from None
    return _parser().parse_known_args(
        [word for word in added if word not in ("-h", "--help", "--version")] + args
    )


def _is_plain(words: list[str]) -> bool:
    """No code of the user's runs, and nothing can make pytest refuse or do less."""
    steered = any(os.environ.get(name) for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_TIMEOUT"))
    return not steered and all(
        word in suites.BUNDLED or re.fullmatch(r"[^-].*\.toml", word) for word in words
    )


def _is_python(word: str) -> bool:
    path = word.partition("::")[0]
    return word not in suites.BUNDLED and (os.path.isdir(path) or path.endswith(".py"))


def _folder_from_ini(ledger: Ledger, given: argparse.Namespace, folder: ReportFolder) -> list[ReportFolder]:
    """Only the child reads a --report-dir in the project's `addopts`."""
    named = ledger.setup and ledger.setup.report_dir
    if not named or options.report_dir_of(given):
        return []
    return [ReportFolder(Path(named).absolute(), folder.run_id, folder.started_at, folder.source)]
