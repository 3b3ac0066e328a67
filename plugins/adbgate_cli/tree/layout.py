"""Where things are in a source tree. The hook imports this: keep it to the standard library."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.refusal import Refused

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@dataclass(frozen=True)
class Feature:
    root: Path
    """The top of the tree."""
    name: str

    def __post_init__(self) -> None:
        if not NAME.fullmatch(self.name):
            raise Refused(f"{self.name!r} is not a feature's name: use letters, digits and . _ -")

    @property
    def folder(self) -> Path:
        """Holds AGENTS.md, repos.tsv, build.toml and verify.toml."""
        return self.root / "features" / self.name

    @property
    def state(self) -> Path:
        """Holds the records and logs. It lies outside every product repository."""
        return self.root / ".adbgate" / "features" / self.name


def find_root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / ".repo").is_dir() or (folder / "build/envsetup.sh").is_file():
            return folder
    for folder in (start, *start.parents):
        if (folder / "CURRENT_FEATURE").is_file() or any(folder.glob("features/*/repos.tsv")):
            return folder
    raise Refused(f"{start} is not in a source tree: no folder above it has .repo/ or build/envsetup.sh")


def inside(root: Path, path: str) -> bool:
    """Whether a path from the root stays below it, also after following links."""
    if "\0" in path or os.path.isabs(path) or ".." in path.split("/"):
        return False
    return Path(os.path.realpath(root)) in Path(os.path.realpath(root / path)).parents
