"""Finds the feature that a tree is on. The hook imports this: keep it to the standard library."""

from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree import git
from adbgate_cli.tree.layout import Feature, find_root, name_of_branch
from adbgate_cli.tree.repos import check_repos

ANCHORS = ("frameworks/base", "frameworks/native", "frameworks/av", "system/core")


def active_feature(root: Path) -> Feature:
    """Return the tree's feature, whose folder need not exist, or raise Refused.

    An anchor repository's branch decides, or else CURRENT_FEATURE, or else the one feature that is started.
    """
    present = [root / path for path in ANCHORS if git.is_repository(root / path)]
    for folder, head in zip(present, git.heads(present), strict=True):
        if head.fault:
            raise Refused(f"{folder}: git cannot read it, so the feature is unknown: {head.fault}")
        if head.branch:
            return _named(root, head.branch, f"the branch of {folder}")
    marker = root / "CURRENT_FEATURE"
    if marker.exists():
        return _named(root, read_text(marker).removesuffix("\n"), str(marker))
    started = _started_features(root)
    if len(started) == 1:
        return started[0]
    if started:
        raise Refused(
            f"several features are on their branches: {', '.join(feature.name for feature in started)}; "
            f"give --feature=NAME, or write one name to {marker}"
        )
    raise Refused(
        f"no feature is active: no repository of a feature is on its branch, and there is no {marker}; "
        "run `repo start NAME PROJECT`, or write the feature's name to that file"
    )


def _started_features(root: Path) -> list[Feature]:
    """Return the features that list a repository which is on their branch."""
    started = []
    for table in sorted(root.glob("features/*/repos.tsv")):
        with suppress(Refused):  # One feature's broken folder does not hide the others.
            feature = Feature(root, table.parent.name)
            if any(row.status == "OK" for row in check_repos(feature)):
                started.append(feature)
    return started


def root_here() -> Path:
    try:
        return find_root(Path.cwd())
    except OSError as error:
        raise Refused(f"the current folder cannot be read: {error.strerror}") from None


def feature_here(name: str | None = None) -> Feature:
    """Return the feature that --feature gave as `name`, or else the active one."""
    return active_feature(root_here()) if name is None else _named(root_here(), name, "--feature")


def _named(root: Path, name: str, origin: str) -> Feature:
    """Return the feature of a branch. `origin` says in a refusal where the name came from."""
    try:
        return Feature(root, name_of_branch(name))
    except Refused as error:
        raise Refused(f"{origin}: {error}") from None
