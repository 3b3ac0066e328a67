"""Finds the files that differ from an earlier moment, by what they hold. A commit alone is no difference."""

import hashlib
import os
import re
import stat
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.stored import open_regular
from adbgate_cli.tree import git
from adbgate_cli.tree.layout import FEATURES
from adbgate_cli.tree.records import Content, Edits, Sources
from adbgate_cli.tree.sources import commit_and_edits, content_of, projects_of

NO_COMMIT = "(initial)"
"""What git gives as the commit of a repository that has none yet."""

_DELETED = ""
_NESTED = ("repository ", "160000 ")
_SHA256_DIGITS = 64
_NO_SOURCE = re.compile(rf"^{FEATURES}(/|$)|/reports/(latest$|[0-9]{{8}}T[0-9]{{6}}Z-[0-9a-f]{{8}}/)")
"""The features' own folders, and the reports of a run that was started inside a repository."""


def content_now(root: Path, sources: Sources) -> Content:
    """Return these states, which were just read, with what each uncommitted file holds."""
    edits: Edits = {}
    for repository, state in sources.items():
        if "+" in state:
            commit, names = commit_and_edits(root / repository)
            own = {f"{repository}/{name}": _as_git_stores(root / repository / name, commit) for name in names}
            nested = {path: held.partition(" ")[2] for path, held in own.items() if held.startswith(_NESTED)}
            edits |= own | content_now(root, nested).edits
    return Content(sources, edits)


def changed_since(root: Path, old: Content, now: Sources) -> list[str]:
    """Return the files that differ from `old`, from the root, in the repositories that both sides have.

    A repository whose old files are not known is named whole.
    """
    paths = set()
    for repository, state in old.sources.items():
        if now.get(repository, state) != state:
            paths |= _outside_inner_projects(root, repository, changed_in(root, repository, state, old.edits))
    return sorted(path for path in paths if not _NO_SOURCE.search(path))


def _outside_inner_projects(root: Path, repository: str, paths: set[str]) -> set[str]:
    """Return the paths that belong to no project which repo has put inside this repository."""
    inner = tuple(
        f"{project}/"
        for project in (projects_of(root) if paths else ())
        if project.startswith(f"{repository}/") and git.is_repository(root / project)
    )
    return {path for path in paths if not f"{path}/".startswith(inner)}


def repositories_changed(root: Path, old: Content, now: Sources) -> list[str]:
    """Return the repositories in which a file differs from `old`, or that only one side has."""
    return [
        repository
        for repository in sorted({*old.sources, *now})
        if repository not in old.sources
        or repository not in now
        or changed_since(root, old, {repository: now[repository]})
    ]


def changed_in(root: Path, repository: str, state: str, edits: Edits) -> set[str]:
    """Return the files of one repository that differ from when it had this state and these edits."""
    folder, prefix = root / repository, f"{repository}/"
    old_commit, plus, _ = state.partition("+")
    edited_then = {
        path.removeprefix(prefix).rstrip("/"): held for path, held in edits.items() if path.startswith(prefix)
    }
    then = _files_of(folder, old_commit) if state and git.is_repository(folder) else None
    # A record of 0.1.0 says that there were edits, and not which.
    if then is None or (plus and not edited_then):
        return {repository}
    commit, edited = commit_and_edits(folder)
    committed = then if commit == old_commit else _files_of(folder, commit)
    if committed is None:
        raise Refused(f"{folder}: git cannot read its commit {commit}")
    # A file that was edited then is read again, since git may store it through a filter such as LFS.
    on_disk = {name: _as_git_stores(folder / name, commit) for name in {*edited, *edited_then}}
    before, after = then | edited_then, committed | on_disk
    paths = set()
    for name in {name for name, held in before.items() ^ after.items() if held != _DELETED}:
        held = before.get(name, _DELETED)
        if held.startswith(_NESTED):
            paths |= changed_in(root, prefix + name, held.partition(" ")[2], edits)
        else:
            paths.add(prefix + name)
    return paths


def _files_of(folder: Path, commit: str) -> dict[str, str] | None:
    """Return the mode and blob id of each file of a commit, or None if git no longer has it."""
    listing = b"" if commit == NO_COMMIT else git.output(folder, "ls-tree", "-rz", "--end-of-options", commit)
    if listing is None:
        return None
    files = {}
    for entry in filter(None, os.fsdecode(listing).split("\0")):
        about, _, name = entry.partition("\t")
        mode, _, blob = about.split()
        files[name] = f"{mode} {blob}"
    return files


def _as_git_stores(path: Path, commit: str) -> str:
    """Return a file's mode and blob id, for a repository whose ids are of this commit's kind."""
    algorithm = "sha256" if len(commit) == _SHA256_DIGITS else "sha1"
    try:
        if path.is_symlink():
            target = os.fsencode(os.readlink(path))
            return "120000 " + hashlib.new(algorithm, b"blob %d\0%b" % (len(target), target)).hexdigest()
        if path.is_file():
            about = path.stat()
            with open_regular(path) as file:
                blob = hashlib.file_digest(file, lambda: hashlib.new(algorithm, b"blob %d\0" % about.st_size))
            return f"{'100755' if about.st_mode & stat.S_IXUSR else '100644'} {blob.hexdigest()}"
    except OSError as error:
        raise Refused(f"{path}: cannot be read: {error.strerror}") from None
    return content_of(path) if git.is_repository(path) else _DELETED
