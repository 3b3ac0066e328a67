"""Reads the options that pytest would add to a command line.

A run that is refused, or that ignores the project's ini file, must still replace the reports that it names.
"""

import configparser
import os
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate.lab.options import report_dir_of
from adbgate_cli.arguments import RefusingParser, parse_leniently

_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)


def of_environment() -> list[str]:
    try:
        words = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    except ValueError as error:
        raise Refused(f"PYTEST_ADDOPTS: {error}") from None
    return [word for word in words if word not in ("-h", "--help", "--version")]


def report_dir_of_environment() -> str | None:
    """Return the --report-dir in PYTEST_ADDOPTS."""
    with suppress(Refused):
        return _report_dir_in(of_environment())
    return None


def report_dir_of_settings(words: list[str]) -> str | None:
    """Return the --report-dir in the file of `-c`, or else in the ini file nearest to a suite or to here."""
    added = [next((w for w in map(_of_file, files) if w is not None), []) for files in _candidates(words)]
    return next(filter(None, map(_report_dir_in, added)), None)


def _report_dir_in(words: list[str]) -> str | None:
    return report_dir_of(parse_leniently(words)[0]) if words else None


def not_in_utf_8(args: list[str]) -> str:
    """Return why the first file of settings that is not UTF-8 cannot be read, or "" if there is none."""
    for file in (file for files in _candidates(args) for file in files if os.path.isfile(file)):
        try:
            file.read_text(encoding="utf-8")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return f"{file}:{line}: pytest's settings are not UTF-8: save the file as UTF-8"
    return ""


def _candidates(args: list[str]) -> list[list[Path]]:
    """For each suite and for here, list the files in which pytest looks for its settings, nearest first."""
    parser = RefusingParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-c", "--config-file", nargs="?")
    given, words = parser.parse_known_args(args)
    if given.config_file:
        return [[Path(given.config_file)]]
    names = (word.partition("::")[0] for word in [*words, "."])
    places = [Path(os.path.abspath(name)) for name in names if os.path.exists(name)]
    return [[folder / name for folder in (place, *place.parents) for name in _FILES] for place in places]


def _of_file(path: Path) -> list[str] | None:
    """None unless the file holds pytest's settings.

    Unlike adbgate.run.project, it reads past a repeated key or a bad byte: pytest refuses that file, and the
    reports that it names must still be replaced.
    """
    if not os.path.isfile(path):
        return None
    with suppress(OSError, ValueError, TypeError, AttributeError, configparser.Error):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if path.suffix == ".toml":
            document = tomllib.loads(text)
            section = document.get("tool", document).get("pytest")
            section = section and section.get("ini_options", section)
        else:
            ini = configparser.ConfigParser(interpolation=None, strict=False)
            ini.read_string(text)
            section = dict(ini).get("tool:pytest" if path.suffix == ".cfg" else "pytest")
        if section is not None or "pytest" in path.name:
            added = (section or {}).get("addopts", "")
            return shlex.split(added) if isinstance(added, str) else [*map(str, added)]
    return None
