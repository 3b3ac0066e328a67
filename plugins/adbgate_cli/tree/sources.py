"""Reads the state of repositories: each one's commit and uncommitted files. The hook imports this."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree import git
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Sources
from adbgate_cli.tree.repos import listed

PROJECT_LIST = ".repo/project.list"

_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=none"),
)
_INDEX = ("ls-files", "-v", "-z")
_MARKED = re.compile(rb"\0[^H] ([^\0]+)")
_FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1}


def sources_of(feature: Feature) -> Sources:
    """Return the state of each repository in repos.tsv, or raise Refused."""
    rows = listed(feature)
    if not rows:
        raise Refused(f"{feature.folder / 'repos.tsv'}: lists no repository")
    for row in rows:
        if row.status != "OK":
            raise Refused(f"the sources cannot be read: {row}")
    return states_of(feature.root, [row.path for row in rows])


def projects_of(root: Path) -> set[str]:
    """Return the paths in repo's list of projects. One at the root is left out: it would hold even out/."""
    file = root / PROJECT_LIST
    lines = read_text(file).split("\n") if os.path.lexists(file) else []
    return {os.path.normpath(line.strip()) for line in lines} - {"."}


def states_of(root: Path, paths: Sequence[str]) -> Sources:
    """Return the state of each of these repositories, or raise Refused."""
    replies = git.ask((root / path, words) for path in paths for words in (_STATUS, _INDEX))
    return {path: _state(root / path, next(replies), next(replies)) for path in paths}


def write_times(feature: Feature, paths: Iterable[str]) -> dict[str, int]:
    """Return when each source file of these repositories was last written, by its path from the root."""
    paths = list(paths)
    words = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    times = {}
    for path, reply in zip(paths, git.ask([(feature.root / path, words) for path in paths]), strict=True):
        if reply.status:
            raise Refused(f"{feature.root / path}: git cannot read it: {reply.stderr}")
        for name in filter(None, os.fsdecode(reply.output).split("\0")):
            with suppress(OSError):
                found = os.lstat(f"{feature.root}/{path}/{name}")
                if not stat.S_ISDIR(found.st_mode):
                    times[f"{path}/{name}"] = found.st_mtime_ns
    return times


def commit_and_edits(folder: Path) -> tuple[str, set[str]]:
    """Return a repository's commit, and the files that may differ from it."""
    commit, names = _commit_and_edits(folder, *git.ask([(folder, _STATUS), (folder, _INDEX)]))
    # A nested repository ends in a slash until it is added.
    return commit, {os.fsdecode(name).rstrip("/") for name in names}


def _commit_and_edits(folder: Path, status: git.GitResult, index: git.GitResult) -> tuple[str, set[bytes]]:
    for reply in (status, index):
        # git only warns about a folder that it cannot list.
        if reply.status or "could not open directory" in reply.stderr:
            raise Refused(f"{folder}: git cannot read it: {reply.stderr}")
    commit = ""
    # `status` passes over files marked assume-unchanged or skip-worktree. The compiler does not.
    names = set(_MARKED.findall(b"\0" + index.output))
    for entry in status.output.split(b"\0"):
        if entry.startswith(b"# branch.oid "):
            commit = entry.split()[2].decode()
        elif entry[:1] in _FIELDS_BEFORE_PATH:
            fields = _FIELDS_BEFORE_PATH[entry[:1]]
            names.add(entry.split(b" ", fields)[fields])
    if not commit:
        raise Refused(f"{folder}: git named no commit")
    return commit, names


def _state(folder: Path, status: git.GitResult, index: git.GitResult) -> str:
    """Return a repository's commit, with `+` and a digest of its uncommitted changes if it has any."""
    commit, names = _commit_and_edits(folder, status, index)
    if not names:
        return commit
    # What is on disk is what gets built, so `git add` alone changes nothing.
    digest = hashlib.sha256()
    for name in sorted(names):
        digest.update(name + b"\0" + os.fsencode(content_of(folder / os.fsdecode(name))) + b"\0")
    return f"{commit}+{digest.hexdigest()}"


def content_of(path: Path) -> str:
    """Return a text that changes whenever the file's content, type or executable bit does."""
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"link {os.readlink(path)}"
        if stat.S_ISREG(mode):
            return f"{'program' if mode & stat.S_IXUSR else 'file'} {sha256_of(path)}"
    except (FileNotFoundError, NotADirectoryError):
        return "deleted"
    except OSError as error:
        raise Refused(f"{path}: cannot be read: {error.strerror}") from None
    if git.is_repository(path):
        return f"repository {states_of(path, ['.'])['.']}"
    return f"other {stat.S_IFMT(mode)}"
