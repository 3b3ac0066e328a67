"""Asks git about repositories, side by side and without writing to them."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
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
)


class Reply(NamedTuple):
    status: int
    output: bytes
    complaint: str


class Head(NamedTuple):
    """With no branch and no fault, it is detached."""

    branch: str = ""
    fault: str = ""
    rebasing: bool = False


def is_repository(folder: Path) -> bool:
    """A `.git` that links to nothing is a broken repository, not a missing one."""
    return os.path.lexists(folder / ".git")


def ask(questions: Sequence[tuple[Path, Sequence[str]]]) -> list[Reply]:
    # A git hook's GIT_DIR or GIT_INDEX_FILE would point every call at one repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["LC_ALL"] = "C"
    replies = []
    for at in range(0, len(questions), AT_ONCE):
        with ExitStack() as stack:
            started = []
            for folder, words in questions[at : at + AT_ONCE]:
                try:
                    child = subprocess.Popen(
                        ["git", "-C", folder, *_OPTIONS, *words],
                        env=environment,
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE,
                    )
                except OSError as error:
                    raise Refused(f"git cannot be run: {error.strerror}") from None
                stack.enter_context(child)
                stack.callback(child.kill)
                started.append((folder, child))
            for folder, child in started:
                try:
                    output, errors = child.communicate(timeout=DEADLINE)
                except subprocess.TimeoutExpired:
                    raise Refused(f"{folder}: git gave no answer in {DEADLINE} s") from None
                replies.append(Reply(child.returncode, output, shorten(decode(errors).strip())))
    return replies


def output(folder: Path, *words: str) -> bytes | None:
    """None when git fails."""
    (reply,) = ask([(folder, words)])
    return None if reply.status else reply.output


def heads(folders: Sequence[Path]) -> list[Head]:
    replies = ask([(folder, ("symbolic-ref", "--quiet", "HEAD")) for folder in folders])
    return [_head(folder, reply) for folder, reply in zip(folders, replies, strict=True)]


def _head(folder: Path, reply: Reply) -> Head:
    if reply.status == 0 and reply.output.startswith(b"refs/heads/"):
        return Head(branch=decode(reply.output).removeprefix("refs/heads/").removesuffix("\n"))
    if reply.status == 1:
        return _head_of_a_rebase(folder)
    return Head(fault=reply.complaint or "HEAD names no branch or commit")


def _head_of_a_rebase(folder: Path) -> Head:
    """A rebase detaches HEAD, and notes the branch that it will go back to."""
    metadata = folder / ".git"
    with suppress(OSError):
        if metadata.is_file():
            metadata = folder / os.fsdecode(metadata.read_bytes().removeprefix(b"gitdir:").strip())
        for note in (metadata / "rebase-merge/head-name", metadata / "rebase-apply/head-name"):
            if note.is_file() and (name := decode(note.read_bytes()).strip()).startswith("refs/heads/"):
                return Head(name.removeprefix("refs/heads/"), rebasing=True)
    return Head()
