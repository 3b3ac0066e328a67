"""What the command line of a verification asks for."""

import argparse
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from adbgate._util.refusal import Refused
from adbgate.lab import options
from adbgate.reports.folder import ReportFolder, open_folder
from adbgate.run import bundled
from adbgate.run.folders import files_in, is_toml
from adbgate.run.project import Project, project_around
from adbgate_cli.arguments import parse_leniently
from adbgate_cli.verifying import addopts, argument_files

if TYPE_CHECKING:
    from adbgate.run.start import Run

_PYTEST_VARIABLES = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_TIMEOUT")


@dataclass(frozen=True)
class Request:
    """A parsed command line."""

    command: str
    """Such as `adbgate verify`."""
    given: argparse.Namespace
    """adbgate's own options, not yet validated."""
    words: list[str]
    """All else: the suites, and pytest's options."""
    refusal: str = ""
    """Why the options cannot be parsed. The run is refused once it has replaced the older reports."""
    around_run: Callable[["Run"], AbstractContextManager[None]] = lambda run: nullcontext()
    """Entered before the first check and left after the closing look, while the devices are leased."""
    keeps_cache: bool = True
    """Whether pytest may write its cache, from which a later --lf knows what failed."""

    @property
    def all_words(self) -> list[str]:
        """`words` with the lines of each `@FILE`, as far as they can be read."""
        words: list[str] = []
        with suppress(Refused):  # The run says why, once it has replaced the older reports.
            words += argument_files.expanded(self.words)
        return words

    @property
    def is_self_contained(self) -> bool:
        """Whether it names only whole suites that need no project, and gives pytest no option in any way."""
        if any(map(os.environ.get, _PYTEST_VARIABLES)) or any("::" in word for word in self.words):
            return False
        return not any(word.startswith(("-", "@")) or not needs_no_project(word) for word in self.words)


def parse_request(parser: argparse.ArgumentParser, args: list[str]) -> Request:
    """Parse a command line, once. `parser` raises Refused for a bad one."""
    try:
        return Request(parser.prog, *parser.parse_known_args(args))
    except Refused as error:
        return Request(parser.prog, *parse_leniently(args), refusal=str(error))


def needs_no_project(suite: str) -> bool:
    """Return whether this word names a suite that no conftest or ini file affects.

    That is a bundled suite, a spec, or a folder with no Python in it and no settings of pytest's around it.
    """
    path = Path(suite)
    if suite in bundled.BUNDLED or not os.path.isdir(suite):
        return suite in bundled.BUNDLED or is_toml(path)
    with suppress(Refused):  # The run says why.
        has_python = any(file.suffix.lower() == ".py" for file in files_in(path, set()))
        return not has_python and project_around([path]) == Project()
    return False


def open_folders(request: Request) -> list[ReportFolder]:
    """Open the run's own folder and, unless the request names that, the one that pytest's settings name."""
    source = options.source_of(request.given)
    words = request.all_words
    named = options.report_dir_of(request.given) or addopts.report_dir_in(words)
    named = named or addopts.report_dir_of_environment()
    configured = None if named else addopts.report_dir_of_settings(words)
    try:
        others = [open_folder(configured, source)] if configured else []
    finally:
        try:
            own = open_folder(named, source)
        finally:
            with suppress(Refused):  # Tried again, and reported, once the run begins.
                withdraw_html_page(request)
    return [own, *(replace(own, path=other.path) for other in others)]


def withdraw_html_page(request: Request) -> Path | None:
    """Withdraw the page that `--html` names, as pytest may never start. Return it, or raise Refused.

    Not every run reads the ini file, so a page that only that names is left unless it shows a verdict.
    """
    words = request.all_words
    given = _html_in(words)
    with suppress(Refused):
        given = given or _html_in(addopts.of_environment())
    named = given or next(filter(None, map(_html_in, addopts.of_settings(words))), None)
    if not named:
        return None

    from adbgate.reports import banner  # Most runs have no such page.

    page = banner.page_named(named)
    if not (given or banner.has_banner(page)):
        return None
    banner.withdraw_page(page)
    return page


def _html_in(words: list[str]) -> str | None:
    """Return the last value of pytest-html's option."""
    value = None
    for before, word in pairwise(["", *words]):
        if word.startswith("--html="):
            value = word.removeprefix("--html=")
        elif before == "--html" and not word.startswith("-"):
            value = word
    return value
