"""The state of a feature's sources, and whether the last build is of them. The hook imports this."""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree import git
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build, Sources
from adbgate_cli.tree.repos import listed

_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=none"),
)
_INDEX = ("ls-files", "-v", "-z")
_FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1}


def sources_of(feature: Feature) -> Sources:
    rows = listed(feature)
    if not rows:
        raise Refused(f"{feature.folder / 'repos.tsv'}: lists no repository")
    for row in rows:
        if row.status != "OK":
            raise Refused(f"the sources cannot be read: {row}")
    paths = [row.path for row in rows]
    return dict(zip(paths, _states([feature.root / path for path in paths]), strict=True))


def changed(was: Sources, now: Sources) -> list[str]:
    """Return the paths of the repositories that differ, or that only one side lists."""
    return sorted(path for path in was.keys() | now.keys() if was.get(path) != now.get(path))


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


def _states(folders: Sequence[Path]) -> list[str]:
    replies = git.ask([(folder, words) for folder in folders for words in (_STATUS, _INDEX)])
    return [_state(*asked) for asked in zip(folders, replies[::2], replies[1::2], strict=True)]


def edited_files(folder: Path) -> set[bytes]:
    """Return the files of a repository that may differ from its commit."""
    return _commit_and_edits(folder, *git.ask([(folder, _STATUS), (folder, _INDEX)]))[1]


def _commit_and_edits(folder: Path, status: git.GitResult, index: git.GitResult) -> tuple[str, set[bytes]]:
    for reply in (status, index):
        # git only warns about a folder that it cannot list.
        if reply.status or "could not open directory" in reply.stderr:
            raise Refused(f"{folder}: git cannot read it: {reply.stderr}")
    commit = ""
    # `status` passes over files marked assume-unchanged or skip-worktree. The compiler does not.
    names = {entry[2:] for entry in index.output.split(b"\0") if entry and entry[:1] != b"H"}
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
        return f"repository {_states([path])[0]}"
    return f"other {stat.S_IFMT(mode)}"


def current_build(feature: Feature) -> Build:
    """Return the last build, or raise Refused if its sources, build.toml or artifacts have changed since."""
    build = Build.load(feature)
    if build is None:
        raise Refused(f"{feature.name} has no successful build: run `adbgate feature build`")
    again = "run `adbgate feature build --full`" if build.full else "run `adbgate feature build`"
    paths = changed(build.sources, sources_of(feature))
    if paths:
        raise Refused(f"the sources changed since the build, in {', '.join(paths)}: {again}")
    if config_digest(feature) != build.config:
        raise Refused(f"build.toml changed since the build: {again}")
    for path, digest in build.artifacts.items():
        file = build.file(feature, path)
        try:
            if not file.is_file():
                raise Refused(f"{path} is gone since the build: {again}")
            if sha256_of(file) != digest:
                raise Refused(f"{path} changed since the build: {again}")
        except OSError as error:
            raise Refused(f"{path} cannot be read ({error.strerror}): {again}") from None
    return build


def config_digest(feature: Feature) -> str:
    """Return the SHA-256 of build.toml's text, so that a BOM or other line ends are no change."""
    return hashlib.sha256(read_text(feature.folder / "build.toml").encode()).hexdigest()
