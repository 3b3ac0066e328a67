"""Reads whole folders of small text files, such as VINTF manifests and init's scripts, in one query."""

import re
import shlex
from dataclasses import dataclass

from adbgate.android.parsing import refuse_if_cut, rows
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query

_COMPLAINT = re.compile(r"grep: (/.*): (No such file or directory|Not a directory|Permission denied)")
_LINE = re.compile(r"(/[^:]+):(.*)", re.DOTALL)


@dataclass(frozen=True)
class ConfigFiles:
    texts: dict[str, str]
    """By path, without empty lines."""
    denied: tuple[str, ...]
    """The files and folders that the shell may not read."""


def parse_config_files(answer: Answer) -> ConfigFiles:
    """Put the files back together from grep's `PATH:LINE` output."""
    complaints = [_COMPLAINT.fullmatch(line) for line in answer.stderr.splitlines()]
    if not all(complaints) or (answer.exit_code == 2 and not complaints):
        raise Garbled(answer.complaint())
    refuse_if_cut(answer, "the last line")
    lines: dict[str, list[str]] = {}
    for row in rows(answer.lines(), _LINE, "a path and a line of its file"):
        lines.setdefault(row[1], []).append(row[2])
    denied = tuple(found[1] for found in complaints if found and found[2] == "Permission denied")
    return ConfigFiles({path: "\n".join(text) for path, text in lines.items()}, denied)


def config_files(*paths: str, named: str = "*") -> Query[ConfigFiles]:
    """Return the query for these files, and those below these folders. A missing one is left out."""
    command = shlex.join(["grep", "-aRH", f"--include={named}", ".", *paths])
    return Query(command, parse_config_files, (0, 1, 2))
