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
from adbgate_cli.arguments import RefusingParser, report_dir_only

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


def report_dir(args: list[str]) -> str | None:
    """From PYTEST_ADDOPTS, or else from the file of `-c`, or the ini file nearest to a suite or to here."""
    parser = RefusingParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-c", "--config-file", nargs="?")
    given, words = parser.parse_known_args(args)
    places = [Path(path) for word in [*words, "."] if os.path.exists(path := word.partition("::")[0])]
    added = [_of_file(Path(given.config_file)) or []] if given.config_file else [*map(_nearest, places)]
    with suppress(Refused):
        added.insert(0, of_environment())
    return next(filter(None, (report_dir_of(report_dir_only(words)) for words in added)), None)


def _nearest(place: Path) -> list[str]:
    place = Path(os.path.abspath(place))
    found = (_of_file(folder / name) for folder in (place, *place.parents) for name in _FILES)
    return next((words for words in found if words is not None), [])


def _of_file(path: Path) -> list[str] | None:
    """None unless the file holds pytest's settings.

    Unlike adbgate.run.project, it reads past a repeated key: pytest refuses that file, and the reports that
    it names must still be replaced.
    """
    if not os.path.isfile(path):
        return None
    with suppress(OSError, ValueError, TypeError, AttributeError, configparser.Error):
        text = path.read_text(encoding="utf-8-sig")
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
