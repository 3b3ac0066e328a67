"""The parent of `adbgate verify`: gives the verdict from what its child, pytest, reported.

The child cannot print after the verdict, choose the exit status or write a report.
"""

import argparse
import os
import re
import shlex
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.reports.folder import ReportFolder, warm_up
from adbgate.reports.publish import open_folder, publish
from adbgate.run import bundled
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Refusal, Stopped
from adbgate.version import __version__
from adbgate_cli.arguments import RefusingParser, likely_typos, report_dir_only
from adbgate_cli.verifying.supervisor import Child, Mode

PYTEST_USAGE_ERROR = 4
NOT_STARTED = "pytest could not start; its message is above"


def _parser() -> argparse.ArgumentParser:
    made = RefusingParser(
        prog="adbgate verify",
        usage="%(prog)s [SUITE ...] [OPTIONS] [PYTEST OPTIONS]",
        description=f"SUITE is a bundled name (default {bundled.DEFAULT}), a spec, a test file or a folder.",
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
    collector = follow(child, "plain" if plain else "project" if any(map(_is_python, rest)) else "alone")
    if collector.refusal == NOT_STARTED:
        collector.refusal = "\n".join([NOT_STARTED, *likely_typos(rest)])
    return publish(collector, folder, *_folder_from_ini(collector, given, folder), under_pytest=not plain)


def follow(child: Child, mode: Mode) -> ResultCollector:
    """Lets the child run to its end."""
    collector = ResultCollector()
    child.release(mode)
    warm_up()
    status = child.follow(collector)
    if status == PYTEST_USAGE_ERROR and not collector.finished:
        collector.add(Refusal(NOT_STARTED))
    elif status or not collector.finished:
        collector.add(
            Stopped(
                f"pytest was killed by signal {-status}"
                if status < 0
                else f"pytest quit with status {status}"
            )
        )
    return collector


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
        word in bundled.BUNDLED or re.fullmatch(r"[^-].*\.toml", word) for word in words
    )


def _is_python(word: str) -> bool:
    path = word.partition("::")[0]
    return word not in bundled.BUNDLED and (os.path.isdir(path) or path.endswith(".py"))


def _folder_from_ini(
    collector: ResultCollector, given: argparse.Namespace, folder: ReportFolder
) -> list[ReportFolder]:
    """Only the child reads a --report-dir in the project's `addopts`."""
    named = collector.setup and collector.setup.report_dir
    if not named or options.report_dir_of(given):
        return []
    return [ReportFolder(Path(named).absolute(), folder.run_id, folder.started_at, folder.source)]
