"""Reads whole folders of small text files, such as VINTF manifests and init's scripts, in one query."""

import re
import shlex
from dataclasses import dataclass

from adbgate._util.text import quote
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query

_COMPLAINT = re.compile(r"grep: (/.*): (No such file or directory|Not a directory|Permission denied)")
_LINE = re.compile(r"(/[^:]+):(.*)", re.DOTALL)


@dataclass(frozen=True)
class ConfigFiles:
    """The files that one query read."""

    texts: dict[str, str]
    """By path, without empty lines."""
    denied: tuple[str, ...]
    """The files and folders that the shell may not read."""


def parse_config_files(answer: Answer) -> ConfigFiles:
    """Put the files back together from grep's `PATH:LINE` output."""
    complaints = [_COMPLAINT.fullmatch(line) for line in answer.stderr.splitlines()]
    if not all(complaints) or (answer.exit_code == 2 and not complaints):
        raise Garbled(answer.complaint())
    if answer.stdout_bytes and not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled("the last line is cut short")
    lines: dict[str, list[str]] = {}
    for line in answer.lines():
        parts = _LINE.fullmatch(line)
        if not parts:
            raise Garbled(f"expected a path and a line of its file, got {quote(line)}")
        lines.setdefault(parts[1], []).append(parts[2])
    denied = tuple(found[1] for found in complaints if found and found[2] == "Permission denied")
    return ConfigFiles({path: "\n".join(text) for path, text in lines.items()}, denied)


def config_files(*paths: str, named: str = "*") -> Query[ConfigFiles]:
    """Return the query for these files, and for all below these folders, whose names fit a pattern.

    A missing one is left out.
    """
    command = shlex.join(["grep", "-aRH", f"--include={named}", ".", *paths])
    return Query(command, parse_config_files, (0, 1, 2))
