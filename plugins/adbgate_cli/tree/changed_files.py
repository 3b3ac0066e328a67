"""Which files differ between two moments of a feature's sources. A commit alone makes no difference."""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from adbgate_cli.tree import git
from adbgate_cli.tree.records import Edits, Sources
from adbgate_cli.tree.sources import changed, content_of, edited_files

_DELETED = ""
_SHA256_DIGITS = 64


def edits_of(root: Path, sources: Sources) -> Edits:
    """Return the mode and blob id that git would store for each uncommitted file."""
    edits = {}
    for repository, state in sources.items():
        algorithm = "sha256" if len(state.partition("+")[0]) == _SHA256_DIGITS else "sha1"
        for name in map(os.fsdecode, edited_files(root / repository) if "+" in state else ()):
            edits[f"{repository}/{name}"] = _as_git_stores(root / repository / name, algorithm)
    return edits


def _as_git_stores(path: Path, algorithm: str) -> str:
    if path.is_symlink():
        mode, data = "120000", os.fsencode(os.readlink(path))
    elif path.is_file():
        mode, data = "100755" if path.stat().st_mode & stat.S_IXUSR else "100644", path.read_bytes()
    else:
        return content_of(path) if path.exists() else _DELETED
    blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data))
    return f"{mode} {blob.hexdigest()}"


def changed_files(root: Path, old: tuple[Sources, Edits], new: tuple[Sources, Edits]) -> list[str]:
    """Return the changed paths, from the root. A repository whose old files are not known is named whole."""
    paths = []
    for repository in changed(old[0], new[0]):
        if repository not in new[0]:
            continue
        if repository not in old[0]:
            paths += changes_of_the_feature(root, [repository])
            continue
        before, after = (
            _files(root, repository, sources[repository], edits) for sources, edits in (old, new)
        )
        if before is None or after is None:
            paths.append(repository)
        else:
            paths += {path for path, _ in before.items() ^ after.items()}
    return sorted(paths)


def _files(root: Path, repository: str, state: str, edits: Edits) -> dict[str, str] | None:
    """Return the mode and blob id of each file of a repository in that state, or None if they are unknown."""
    commit, plus, _ = state.partition("+")
    own = {path: stored for path, stored in edits.items() if path.startswith(f"{repository}/")}
    listing = b"" if commit == "(initial)" else git.output(root / repository, "ls-tree", "-r", "-z", commit)
    # A record of 0.1.0 says that there were edits, and not which.
    if listing is None or (plus and not own):
        return None
    files = {}
    for entry in filter(None, os.fsdecode(listing).split("\0")):
        about, _, name = entry.partition("\t")
        mode, _, blob = about.split()
        files[f"{repository}/{name}"] = f"{mode} {blob}"
    return {path: stored for path, stored in (files | own).items() if stored != _DELETED}


def changes_of_the_feature(root: Path, repositories: Iterable[str]) -> list[str]:
    """Return the files that are edited, or changed by a commit that no remote has."""
    paths = set()
    for repository in repositories:
        folder, names = root / repository, edited_files(root / repository)
        if git.output(folder, "for-each-ref", "--count=1", "refs/remotes"):
            own = git.output(folder, "log", "--format=", "--name-only", "-z", "HEAD", "--not", "--remotes")
            names.update(filter(None, (own or b"").split(b"\0")))
        paths |= {f"{repository}/{os.fsdecode(name)}" for name in names}
    return sorted(paths)
