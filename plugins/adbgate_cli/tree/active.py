"""Finds the feature that a tree is on. The hook imports this: keep it to the standard library."""

from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree import git
from adbgate_cli.tree.layout import Feature, find_root

ANCHORS = ("frameworks/base", "frameworks/native", "frameworks/av", "system/core")


def active_feature(root: Path) -> Feature:
    """Its folder need not exist."""
    present = [root / path for path in ANCHORS if git.is_repository(root / path)]
    for folder, head in zip(present, git.heads(present), strict=True):
        if head.fault:
            raise Refused(f"{folder}: git cannot read it, so the feature is unknown: {head.fault}")
        if head.branch:
            return _named(root, head.branch, f"the branch of {folder}")
    marker = root / "CURRENT_FEATURE"
    if not marker.exists():
        raise Refused(
            f"no feature is active: none of {', '.join(ANCHORS)} is on a branch, and there is no {marker}; "
            "run `repo start NAME PROJECT`, or write the feature's name to that file"
        )
    return _named(root, read_text(marker).removesuffix("\n"), str(marker))


def root_here() -> Path:
    try:
        return find_root(Path.cwd())
    except OSError as error:
        raise Refused(f"the current folder cannot be read: {error.strerror}") from None


def feature_here() -> Feature:
    return active_feature(root_here())


def _named(root: Path, name: str, origin: str) -> Feature:
    try:
        return Feature(root, name)
    except Refused as error:
        raise Refused(f"{origin}: {error}") from None
