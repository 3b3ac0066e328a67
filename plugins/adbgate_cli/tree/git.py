"""Asks git about repositories, side by side and without writing to them."""

import os
import re
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.text import decode, shorten

AT_ONCE = 16
DEADLINE = 120

_OPTIONS = (
    "--no-optional-locks",
    # Named outright, or git would answer for a parent repository.
    "--git-dir=.git",
    "--work-tree=.",
    # With other values, each of these lets an edit go unseen.
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.fileMode=true"),
    *("-c", "core.trustctime=true"),
    *("-c", "core.checkStat=default"),
    # git reads a smaller file into memory whole.
    *("-c", "core.bigFileThreshold=16m"),
)
_MADE_HERE = re.compile(rb"^\w+ (\w+) [^\t\n]*\t(?:commit(?! \(initial)|cherry-pick|revert|am)\b", re.M)


class GitResult(NamedTuple):
    status: int
    output: bytes
    stderr: str


class Head(NamedTuple):
    """A repository's HEAD. With no branch and no fault, it is detached."""

    branch: str = ""
    fault: str = ""
    rebasing: bool = False


def is_repository(folder: Path) -> bool:
    """Return whether the folder has a `.git`. One that links to nothing is broken, and still counts."""
    return os.path.lexists(folder / ".git")


def ask(questions: Iterable[tuple[Path, Sequence[str]]]) -> Iterator[GitResult]:
    """Run each git command in its folder, AT_ONCE at a time, and yield the results in order."""
    # A git hook's GIT_DIR or GIT_INDEX_FILE would point every call at one repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["LC_ALL"] = "C"
    running: deque[tuple[Path, subprocess.Popen[bytes]]] = deque()
    try:
        for folder, words in questions:
            running.append((folder, _start(folder, words, environment)))
            if len(running) == AT_ONCE:
                yield _result(*running.popleft())
        while running:
            yield _result(*running.popleft())
    finally:
        for _, child in running:
            with child:
                child.kill()


def _start(folder: Path, words: Sequence[str], environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            ["git", "-C", folder, *_OPTIONS, *words],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        raise Refused(f"git cannot be run: {error.strerror}") from None


def _result(folder: Path, child: "subprocess.Popen[bytes]") -> GitResult:
    with child:
        try:
            output, errors = child.communicate(timeout=DEADLINE)
        except subprocess.TimeoutExpired:
            raise Refused(f"{folder}: git gave no answer in {DEADLINE} s") from None
        finally:
            child.kill()
    return GitResult(child.returncode, output, shorten(decode(errors).strip()))


def output(folder: Path, *words: str) -> bytes | None:
    """Run one git command, and return its output, or None if it fails."""
    (reply,) = ask([(folder, words)])
    return None if reply.status else reply.output


def heads(folders: Sequence[Path]) -> list[Head]:
    replies = ask([(folder, ("symbolic-ref", "--quiet", "HEAD")) for folder in folders])
    return [_head(folder, reply) for folder, reply in zip(folders, replies, strict=True)]


def _head(folder: Path, reply: GitResult) -> Head:
    if reply.status == 0 and reply.output.startswith(b"refs/heads/"):
        return Head(branch=decode(reply.output).removeprefix("refs/heads/").removesuffix("\n"))
    if reply.status == 1:
        return _head_of_a_rebase(folder)
    return Head(fault=reply.stderr or "HEAD names no branch or commit")


def _head_of_a_rebase(folder: Path) -> Head:
    """Return the branch that a rebase will go back to, or else a detached HEAD."""
    with suppress(OSError):
        metadata = _metadata(folder)
        for note in (metadata / "rebase-merge/head-name", metadata / "rebase-apply/head-name"):
            name = decode(note.read_bytes()).strip() if note.is_file() else ""
            if name.startswith("refs/heads/"):
                return Head(name.removeprefix("refs/heads/"), rebasing=True)
    return Head()


def commits_made_in(folder: Path) -> set[str]:
    """Return the commits that HEAD's reflog shows were made in this checkout. It starts no process."""
    with suppress(OSError):
        return {
            commit.decode() for commit in _MADE_HERE.findall((_metadata(folder) / "logs/HEAD").read_bytes())
        }
    return set()


def _metadata(folder: Path) -> Path:
    """Return the folder that `.git` is, or names."""
    path = folder / ".git"
    return (
        folder / os.fsdecode(path.read_bytes().removeprefix(b"gitdir:").strip()) if path.is_file() else path
    )
