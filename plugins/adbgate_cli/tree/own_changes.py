"""Tells the changes that were made in a tree from what it got from upstream."""

import os
from pathlib import Path

from adbgate_cli.tree import git
from adbgate_cli.tree.changed_files import NO_COMMIT, changed_since
from adbgate_cli.tree.layout import Feature, name_of_branch
from adbgate_cli.tree.records import Content, Sources, Start

_OF_THE_MANIFEST = "refs/remotes/m/"


def changes_of_the_feature(feature: Feature, now: Sources) -> list[str]:
    """Return the files of these repositories that the work has changed, whether committed or not.

    They differ from upstream. With no upstream, they differ from where the branch or the work began.
    """
    upstream = {path: upstream_of(feature, path) for path in now}
    bases = {path: commit or _first_commit(feature.root / path) for path, commit in upstream.items()}
    paths = changed_since(feature.root, Content(bases, {}), now)
    start = Start.load(feature)
    if start:
        alone = {path: state for path, state in now.items() if not upstream[path]}
        paths += changed_since(feature.root, start.content, alone)
    return sorted(set(paths))


def upstream_of(feature: Feature, repository: str) -> str:
    """Return the newest commit that the repository shares with upstream, or "" if it has none.

    Upstream is the manifest's revision, or else each remote's main branch, or else every remote branch.
    A pushed copy of the feature's own branch is not.
    """
    folder = feature.root / repository
    listing = _lines(folder, "for-each-ref", "--format=%(refname) %(symref)", "refs/remotes")
    targets = {name: target or name for name, _, target in (line.partition(" ") for line in listing)}
    names = [name for name in targets if name_of_branch(targets[name].split("/", 3)[-1]) != feature.name]
    tips = (
        [name for name in targets if name.startswith(_OF_THE_MANIFEST)]
        or [name for name in names if name.endswith("/HEAD")]
        or names
    )
    return "".join(_lines(folder, "merge-base", "HEAD", *tips)) if tips else ""


def _first_commit(folder: Path) -> str:
    """Return the commit at which the present branch was made, or else the repository's first."""
    commits = _lines(folder, "log", "--walk-reflogs", "--format=%H", "--no-show-signature", "@{0}", "--")
    commits = commits or _lines(folder, "rev-list", "--max-parents=0", "HEAD", "--")
    return commits[-1] if commits else NO_COMMIT


def _lines(folder: Path, *words: str) -> list[str]:
    return os.fsdecode(git.output(folder, *words) or b"").splitlines()
