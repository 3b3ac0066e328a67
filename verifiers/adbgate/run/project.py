"""What pytest reads from around a suite when no option steers it: the ini file, and the conftests above.

The gate needs both without pytest, and a run needs them to tell what its options took away.
"""

import configparser
import hashlib
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused

_ONLY_FOR_PYTEST = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_INI_NAMES = (*_ONLY_FOR_PYTEST, "pyproject.toml", "tox.ini", "setup.cfg")
CHECKOUT = (".git", ".hg", ".repo")
NO_PROJECT = "# This only keeps pytest from looking further up. The suite lay in no project.\n[pytest]\n"
"""The text of a handoff's pytest.ini that is no project's top, so that ids in the zip are the run's."""
_UNREADABLE = (OSError, ValueError, AttributeError, TypeError)


@dataclass(frozen=True)
class Project:
    """The pytest project that a suite lies in."""

    top: Path | None = None
    """The folder above which pytest reads nothing. Where no file marks it, the working folder decides."""
    ini: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    conftests: tuple[Path, ...] = ()
    """Those in and above the named folders."""

    def identity(self) -> dict[str, str]:
        """Return the hash of pytest's section alone: a pyproject.toml changes with each release."""
        if not (self.ini and self.settings):
            return {}
        settings = json.dumps(self.settings, sort_keys=True, default=str).encode()
        return {f"{self.ini.name} [pytest]": hashlib.sha256(settings).hexdigest()}

    def words(self, setting: str) -> list[str]:
        """Return a setting as a list of words."""
        value = self.settings.get(setting, [])
        try:
            return list(map(str, value)) if isinstance(value, list) else shlex.split(str(value))
        except ValueError as error:
            raise Refused(f"{self.ini}: {setting}: {error}") from None

    def plugins(self) -> list[str]:
        """Return the modules that `addopts` loads with -p."""
        options = " ".join(["", *self.words("addopts")]).split(" -p")[1:]
        return [name for option in options for name in option.split()[:1] if not name.startswith("no:")]

    def import_folders(self) -> list[Path]:
        """Return the folders that the project puts on the import path."""
        return [self.top / folder for folder in (".", *self.words("pythonpath"))] if self.top else []


def project_around(named: Sequence[Path]) -> Project:
    """Find the project of these files and folders. Like pytest, look above a link and not its target."""
    folders = [Path(os.path.abspath(path if path.is_dir() else path.parent)) for path in named]
    for start in [Path(os.path.commonpath(folders)), *folders] if folders else []:
        for file in ini_files_above(start):
            settings = _settings_in(file)
            if settings is not None:
                return Project(file.parent, file, settings, _conftests(folders, file.parent))
        for file in _found_above(start, "pyproject.toml") + _found_above(start, "setup.py"):
            return Project(file.parent, conftests=_conftests(folders, file.parent))
    return Project(conftests=_conftests(folders, None))


def top_of(folder: Path) -> Path | None:
    """Return the folder from which ids name the files in this one: pytest's rootdir, or else the checkout's.

    A pyproject.toml or setup.py above the checkout is another project's, unless it holds pytest's settings.
    """
    for file in ini_files_above(folder):
        if file.name in _ONLY_FOR_PYTEST or addopts_in(file) is not None:
            with suppress(OSError):
                if file.read_bytes() == NO_PROJECT.encode():
                    return None
            return file.parent
    above = (folder, *folder.parents)
    checkout = next((one for one in above if any(os.path.exists(one / name) for name in CHECKOUT)), None)
    files = _found_above(folder, "pyproject.toml") + _found_above(folder, "setup.py")
    return next((file.parent for file in files if file.is_relative_to(checkout or file.anchor)), checkout)


def ini_files_above(place: Path) -> list[Path]:
    """Return the files in which pytest looks for its settings, the nearest first."""
    return _found_above(place, *_INI_NAMES)


def addopts_in(file: Path) -> list[str] | None:
    """Return the file's `addopts`, or None if it holds no settings of pytest's that can be read.

    It reads past a repeated key or a bad byte. pytest refuses such a file, and the reports that it names must
    still be replaced.
    """
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        if file.suffix == ".toml":
            settings = _section_of(file, tomlfile.parse(text, file))
        else:
            ini = configparser.ConfigParser(interpolation=None, strict=False)
            ini.read_string(text)
            settings = _section_of(file, ini)
        return None if settings is None else Project(settings=settings).words("addopts")
    except (configparser.Error, Refused, *_UNREADABLE):
        return None


def _found_above(folder: Path, *names: str) -> list[Path]:
    files = (above / name for above in (folder, *folder.parents) for name in names)
    return [file for file in files if os.path.isfile(file)]


def _conftests(folders: list[Path], top: Path | None) -> tuple[Path, ...]:
    files = (file for folder in folders for file in _found_above(folder, "conftest.py"))
    return tuple(file for file in files if not (top and file.parent in top.parents))


def _settings_in(file: Path) -> dict[str, Any] | None:
    """Return pytest's settings as pytest reads them, or None for a file that it passes over."""
    import iniconfig

    try:
        if file.suffix == ".toml":
            return _section_of(file, tomlfile.parse(tomlfile.read_text(file), file))
        return _section_of(file, iniconfig.IniConfig(file).sections)
    except (iniconfig.ParseError, *_UNREADABLE) as error:
        raise Refused(f"{file}: pytest's settings cannot be read: {error}") from None


def _section_of(file: Path, document: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return pytest's section of a parsed file, or None if pytest passes the file over."""
    if file.suffix == ".toml":
        table = (document if file.name in _ONLY_FOR_PYTEST else document.get("tool", {})).get("pytest")
        section = table.get("ini_options", table) if table else None
    else:
        section = dict(document).get("tool:pytest" if file.suffix == ".cfg" else "pytest")
    return dict(section or {}) if section is not None or file.name in _ONLY_FOR_PYTEST else None
