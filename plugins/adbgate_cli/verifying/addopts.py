"""Reads the options that pytest would add to a command line.

A run that is refused, or that ignores the project's ini file, must still replace the reports that it names.
"""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.lab.options import report_dir_of
from adbgate.run.project import addopts_in, ini_files_above
from adbgate_cli.arguments import RefusingParser, parse_leniently


def of_environment() -> list[str]:
    """Return the words of PYTEST_ADDOPTS, or raise Refused."""
    try:
        return shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    except ValueError as error:
        raise Refused(f"PYTEST_ADDOPTS: {error}") from None


def report_dir_of_environment() -> str | None:
    """Return the --report-dir in PYTEST_ADDOPTS."""
    with suppress(Refused):
        return report_dir_in(of_environment())
    return None


def report_dir_of_settings(words: list[str]) -> str | None:
    """Return the --report-dir in the file of `-c`, or else in the ini file nearest to a suite or to here."""
    return next(filter(None, map(report_dir_in, of_settings(words))), None)


def of_settings(words: list[str]) -> Iterator[list[str]]:
    """Yield the `addopts` of the file of `-c`, or else of the ini file nearest to each suite and to here."""
    for files in _candidates(words):
        yield next((added for added in map(addopts_in, files) if added is not None), [])


def report_dir_in(words: list[str]) -> str | None:
    """Return the --report-dir among words that only pytest parses."""
    return report_dir_of(parse_leniently(words)[0]) if words else None


def not_in_utf_8(words: list[str]) -> str:
    """Return why the first file of settings that is not UTF-8 cannot be read, or "" if there is none."""
    for file in (file for files in _candidates(words) for file in files):
        try:
            file.read_text(encoding="utf-8")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return f"{file}:{line}: pytest's settings are not UTF-8: save the file as UTF-8"
    return ""


def _candidates(words: list[str]) -> list[list[Path]]:
    """List, for each suite and for here, the files in which pytest looks for settings, nearest first."""
    parser = RefusingParser(add_help=False)
    parser.add_argument("-c", "--config-file", nargs="?")
    given, words = parser.parse_known_args(words)
    if given.config_file:
        return [[Path(given.config_file)] if os.path.isfile(given.config_file) else []]
    names = (word.partition("::")[0] for word in [*words, "."])
    return [ini_files_above(Path(os.path.abspath(name))) for name in names if os.path.exists(name)]
