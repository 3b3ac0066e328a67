"""Checks repos.tsv against the tree. The hook imports this: keep it to the standard library."""

import csv
import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.text import quote, shorten, visible
from adbgate._util.tomlfile import read_text
from adbgate_cli.tree import git
from adbgate_cli.tree.layout import Feature, inside, name_of_branch

MOST_ROWS = 5000
_LONGEST_LINE = 100_000  # csv refuses a longer cell, and only a description can be that long.


class RepoStatus(NamedTuple):
    path: str
    status: Literal["OK", "MISSING", "DRIFT", "INVALID"]
    detail: str

    def __str__(self) -> str:
        return visible(f"{self.status:<7} {shorten(self.path)}: {self.detail}")


def check_repos(feature: Feature) -> list[RepoStatus]:
    """Return each row's status. OK means that the repository is on the feature's branch."""
    rows = listed(feature)
    heads = iter(git.heads([feature.root / row.path for row in rows if row.status == "OK"]))
    return [_judge(row.path, next(heads), feature) if row.status == "OK" else row for row in rows]


def faults(rows: Sequence[RepoStatus]) -> list[str]:
    """Return a line for each row that is not OK. Having no row is a fault too."""
    return [str(row) for row in rows if row.status != "OK"] if rows else ["repos.tsv lists none"]


def require_all_ok(feature: Feature, heading: str) -> None:
    wrong = faults(check_repos(feature))
    if wrong:
        raise Refused("\n  ".join([heading, *wrong]))


def listed(feature: Feature) -> list[RepoStatus]:
    """Return the rows without asking git, so that OK says only that a repository is there."""
    if not os.path.isdir(feature.folder):
        raise Refused(
            f"the feature is {feature.name}, and there is no {feature.folder}: "
            f"switch branches, or run `adbgate feature new {feature.name}`"
        )
    table = feature.folder / "repos.tsv"
    lines = [
        (number, cells)
        for number, line in enumerate(read_text(table).split("\n"), 1)
        if (cells := _cells(line)) and not cells[0].startswith("#")
    ]
    if len(lines) > MOST_ROWS:
        raise Refused(f"{table}: has more than {MOST_ROWS:,} rows")
    return [_read(number, cells, feature) for number, cells in lines]


def _cells(line: str) -> list[str]:
    """Split one line at its tabs. Read as a whole, an unclosed quote would swallow the rows after it."""
    cells = [cell.strip() for cell in next(csv.reader([line[:_LONGEST_LINE]], "excel-tab"), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _read(number: int, fields: list[str], feature: Feature) -> RepoStatus:
    path = fields[0]
    if len(fields) != 3 or not all(fields):
        return RepoStatus(
            path, "INVALID", f"line {number} needs a path, a feature and a description, between tabs"
        )
    if not inside(feature.root, path):
        return RepoStatus(path, "INVALID", f"line {number} needs a relative path that stays inside the tree")
    if name_of_branch(fields[1]) != feature.name:
        return RepoStatus(path, "INVALID", f"line {number} is for {quote(fields[1])}, not {feature.name}")
    if not git.is_repository(feature.root / path):
        return RepoStatus(path, "MISSING", "no git repository there")
    return RepoStatus(path, "OK", "")


def _judge(path: str, head: git.Head, feature: Feature) -> RepoStatus:
    if head.fault:
        return RepoStatus(path, "INVALID", f"git cannot read it: {head.fault}")
    if name_of_branch(head.branch) == feature.name:
        return RepoStatus(path, "OK", f"on {head.branch}" + (", in a rebase" if head.rebasing else ""))
    found = f"on {head.branch}" if head.branch else "DETACHED"
    return RepoStatus(path, "DRIFT", f"{found}, expected {feature.name}")
