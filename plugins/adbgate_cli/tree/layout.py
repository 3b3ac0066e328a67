"""Where things are in a source tree. The hook imports this: keep it to the standard library."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from adbgate._util.refusal import Refused

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
BUILD_LOCK = ".adbgate/build.lock"
FEATURES = "features"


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
        """Return the folder of AGENTS.md, repos.tsv, build.toml and verify.toml."""
        return self.root / FEATURES / self.name

    @property
    def state(self) -> Path:
        """Return the folder of the records and logs. It lies outside every product repository."""
        return self.root / ".adbgate" / "features" / self.name


def find_root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / ".repo").is_dir() or (_has_envsetup(folder) and not _is_a_project(folder)):
            return folder
    for folder in (start, *start.parents):
        if (folder / "CURRENT_FEATURE").is_file() or any(folder.glob("features/*/repos.tsv")):
            return folder
    raise Refused(
        f"{start} is not in a source tree: no folder above it has .repo/ or build/envsetup.sh; "
        "run this inside one"
    )


def _has_envsetup(folder: Path) -> bool:
    return (folder / "build/envsetup.sh").is_file()


def _is_a_project(folder: Path) -> bool:
    """Return whether the folder is a project with a build/envsetup.sh of its own, such as vendor/lineage."""
    return not (folder / "features").is_dir() and any(map(_has_envsetup, folder.parents))


def name_of_branch(branch: str) -> str:
    """Return the name of a branch's feature: dev-sidebar for dev/sidebar."""
    return branch.replace("/", "-")


def inside(root: Path, path: str) -> bool:
    """Return whether a path from the root stays below it, also after following links."""
    if "\0" in path or os.path.isabs(path) or ".." in path.split("/"):
        return False
    return Path(os.path.realpath(root)) in Path(os.path.realpath(root / path)).parents


def configured_out_dir(root: Path) -> str:
    """Return the build's output folder as the environment sets it: from the root, or absolute."""
    common = os.environ.get("OUT_DIR_COMMON_BASE")
    return os.environ.get("OUT_DIR") or (os.path.join(common, root.name) if common else "out")


def artifact_file(root: Path, out_dir: str, artifact: str) -> Path:
    """Return an artifact's file. `out/` stands for the output folder, so one build.toml suits every host."""
    return root / out_dir / artifact.removeprefix("out/") if artifact.startswith("out/") else root / artifact
