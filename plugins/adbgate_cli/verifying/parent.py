"""The parent of `adbgate verify`: gives the verdict from what its child, pytest, reported.

The child cannot print after the verdict, choose the exit status or write a report.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from adbgate._util.refusal import FOLDER_IS_GONE, Refused, has_working_folder
from adbgate.lab import options
from adbgate.reports.folder import ReportFolder
from adbgate.reports.publish import open_folder, publish
from adbgate.run import bundled
from adbgate_cli.arguments import likely_typos, report_dir_only, verify_parser
from adbgate_cli.verifying import addopts
from adbgate_cli.verifying.spawning import Child
from adbgate_cli.verifying.supervisor import NOT_STARTED, Mode, follow


def supervise(args: list[str], child: Child) -> int:
    try:
        args = [*addopts.of_environment(), *args]
        rest = verify_parser().parse_known_args(args)[1]
    except Refused:
        open_folders(args)
        raise
    folders, mode = open_folders(args), _mode(rest)
    if not has_working_folder():
        raise Refused(FOLDER_IS_GONE)
    collector = follow(child, mode)
    if collector.refusal == NOT_STARTED:
        collector.refusal = "\n".join([NOT_STARTED, *likely_typos(rest)])
    # A conftest or a plugin can name a folder too.
    named = collector.setup and collector.setup.report_dir
    if named and Path(named).absolute() not in [folder.path for folder in folders]:
        folders.append(replace(folders[0], path=Path(named).absolute()))
    return publish(collector, *folders, under_pytest=mode != "plain")


def open_folders(args: list[str]) -> list[ReportFolder]:
    """The run's own folder and, unless `args` name that, the one that pytest's settings name."""
    given = report_dir_only(args)
    configured = None if options.report_dir_of(given) else addopts.report_dir(args)
    try:
        others = [open_folder(report_dir_only([*args, f"--report-dir={configured}"]))] if configured else []
    finally:
        own = open_folder(given)
    return [own, *(replace(own, path=other.path) for other in others)]


def _mode(words: list[str]) -> Mode:
    """A run is plain when no test of the user's runs, and nothing can make pytest refuse or do less."""
    steered = any(os.environ.get(name) for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_TIMEOUT"))
    own = [word for word in words if word not in bundled.BUNDLED]
    if not steered and all(re.fullmatch(r"[^-].*\.toml", word) for word in own):
        return "plain"
    paths = [word.partition("::")[0] for word in own]
    return "project" if any(os.path.isdir(path) or path.endswith(".py") for path in paths) else "alone"
