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

    They differ from upstream, or were pushed there. With no upstream, they differ from where the branch
    or the work began.
    """
    start = Start.load(feature)
    began = {path: state.partition("+")[0] for path, state in start.sources.items()} if start else {}
    paths: set[str] = set()
    for repository, state in now.items():
        upstream, alone = Upstream(feature, repository), {repository: state}
        base = upstream.shared or _first_commit(feature.root / repository)
        paths.update(changed_since(feature.root, Content({repository: base}, {}), alone))
        pushed = upstream.files_pushed_since(began.get(repository, ""))
        if pushed or not upstream.shared:
            since = changed_since(feature.root, Content(began, {}), alone)
            paths.update(pushed.intersection(since) if pushed else since)
    return sorted(paths)


class Upstream:
    """How a repository stands to upstream.

    Upstream is the manifest's revision, or else each remote's main branch, or else every remote branch.
    A pushed copy of the feature's own branch is not.
    """

    def __init__(self, feature: Feature, repository: str) -> None:
        self._repository, self._folder = repository, feature.root / repository
        self._tips = _tips(self._folder, feature.name)
        self.shared = self._shared_with("HEAD")
        """The newest commit that the repository shares with upstream, or "" if it has none."""

    def is_rewound_from(self, commit: str) -> bool:
        """Return whether the repository has dropped commits of upstream's that it had at this commit."""
        then = self._shared_with(commit) if commit and self.shared not in ("", *self._tips) else ""
        return bool(then and _lines(self._folder, "rev-list", "-1", f"HEAD..{then}", "--"))

    def files_pushed_since(self, commit: str) -> set[str]:
        """Return the files of the commits after this one that were made here, and that upstream now has."""
        made = git.commits_made_in(self._folder) if commit and self.shared not in ("", commit) else set()
        if made:
            made &= set(
                _lines(self._folder, "rev-list", "--end-of-options", f"{commit}..{self.shared}", "--")
            )
        if not made:
            return set()
        words = ("log", "--no-walk", "--format=", "--name-only", "--no-renames", "--no-show-signature", "-z")
        names = os.fsdecode(git.output(self._folder, *words, *made, "--") or b"").split("\0")
        return {f"{self._repository}/{name}" for name in names if name}

    def _shared_with(self, commit: str) -> str:
        words = ("merge-base", "--end-of-options", commit, *self._tips)
        return "".join(_lines(self._folder, *words)) if self._tips else ""


def _tips(folder: Path, feature_name: str) -> list[str]:
    """Return upstream's newest commits."""
    # A manifest's revision may be a tag, whose commit is `*objectname`.
    fields = "--format=%(refname) %(symref) %(*objectname) %(objectname)"
    of_the_manifest: list[str] = []
    main: list[str] = []
    others: list[str] = []
    for line in _lines(folder, "for-each-ref", fields, "refs/remotes"):
        name, target, tagged, commit = line.split(" ")
        if name.startswith(_OF_THE_MANIFEST):
            of_the_manifest.append(tagged or commit)
        elif name_of_branch((target or name).split("/", 3)[-1]) != feature_name:
            (main if name.endswith("/HEAD") else others).append(tagged or commit)
    return of_the_manifest or main or others


def _first_commit(folder: Path) -> str:
    """Return the commit at which the present branch was made, or else the repository's first."""
    commits = _lines(folder, "log", "--walk-reflogs", "--format=%H", "--no-show-signature", "@{0}", "--")
    commits = commits or _lines(folder, "rev-list", "--max-parents=0", "HEAD", "--")
    return commits[-1] if commits else NO_COMMIT


def _lines(folder: Path, *words: str) -> list[str]:
    return os.fsdecode(git.output(folder, *words) or b"").splitlines()
