"""What pytest reads from around a suite when no option steers it: the ini file, and the conftests above.

The gate needs both without pytest, and a run needs them to tell what its options took away.
"""

import hashlib
import json
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused

_ONLY_FOR_PYTEST = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_INI_NAMES = (*_ONLY_FOR_PYTEST, "pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Project:
    top: Path | None = None
    """The folder above which pytest reads nothing. Where no file marks it, the working folder decides."""
    ini: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    conftests: tuple[Path, ...] = ()
    """Those in and above the named folders."""

    def identity(self) -> dict[str, str]:
        """Its part of a suite's. Only pytest's section counts: a pyproject.toml changes with each release."""
        if not (self.ini and self.settings):
            return {}
        settings = json.dumps(self.settings, sort_keys=True, default=str).encode()
        return {f"{self.ini.name} [pytest]": hashlib.sha256(settings).hexdigest()}

    def words(self, setting: str) -> list[str]:
        value = self.settings.get(setting, [])
        try:
            return list(map(str, value)) if isinstance(value, list) else shlex.split(str(value))
        except ValueError as error:
            raise Refused(f"{self.ini}: {setting}: {error}") from None

    def plugins(self) -> list[str]:
        """The modules that `addopts` loads with -p."""
        options = " ".join(["", *self.words("addopts")]).split(" -p")[1:]
        return [name for option in options for name in option.split()[:1] if not name.startswith("no:")]

    def import_folders(self) -> list[Path]:
        return [self.top / folder for folder in (".", *self.words("pythonpath"))] if self.top else []


def project_around(named: Sequence[Path]) -> Project:
    """Like pytest, it looks above a link and not above the link's target."""
    folders = [Path(os.path.abspath(path if path.is_dir() else path.parent)) for path in named]
    for start in [Path(os.path.commonpath(folders)), *folders] if folders else []:
        for file in _found_above(start, *_INI_NAMES):
            if (settings := _settings_in(file)) is not None:
                return Project(file.parent, file, settings, _conftests(folders, file.parent))
        for file in _found_above(start, "pyproject.toml") + _found_above(start, "setup.py"):
            return Project(file.parent, conftests=_conftests(folders, file.parent))
    return Project(conftests=_conftests(folders, None))


def _found_above(folder: Path, *names: str) -> list[Path]:
    files = (above / name for above in (folder, *folder.parents) for name in names)
    return [file for file in files if os.path.isfile(file)]


def _conftests(folders: list[Path], top: Path | None) -> tuple[Path, ...]:
    files = (file for folder in folders for file in _found_above(folder, "conftest.py"))
    return tuple(file for file in files if not (top and file.parent in top.parents))


def _settings_in(file: Path) -> dict[str, Any] | None:
    """None for a file that pytest passes over."""
    import iniconfig

    try:
        if file.suffix == ".toml":
            document = tomlfile.parse(tomlfile.read_text(file), file)
            table = (document.get("tool", {}) if file.name == "pyproject.toml" else document).get("pytest")
            section = table.get("ini_options", table) if table else None
        else:
            name = "tool:pytest" if file.suffix == ".cfg" else "pytest"
            section = iniconfig.IniConfig(file).sections.get(name)
        return dict(section or {}) if section is not None or file.name in _ONLY_FOR_PYTEST else None
    except (iniconfig.ParseError, OSError, ValueError, AttributeError, TypeError) as error:
        raise Refused(f"{file}: pytest's settings cannot be read: {error}") from None
