"""Installed packages."""

import re
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query
from adbgate.text import quote

_ROW = re.compile(r"package:(\S+)", re.ASCII)


@dataclass(frozen=True)
class Package:
    name: str
    user: int
    installed: bool
    enabled: bool


def parse_user(answer: Answer) -> int:
    return int(answer.one_line("[0-9]{1,9}", "a user id"))


def parse_packages(answer: Answer) -> frozenset[str]:
    names = set()
    for line in answer.lines():
        if not (row := _ROW.fullmatch(line)):
            raise Garbled(f'expected "package:NAME", got {quote(line)}')
        names.add(row[1])
    # pm prints an empty list, and exits 0, for a user that the shell may not see.
    if "android" not in names:
        said = f"; {answer.complaint()}" if answer.stderr_bytes else ""
        raise Garbled(f"the list lacks package:android, which every user has{said}")
    return frozenset(names)


CURRENT_USER = Query("am get-current-user", parse_user)


def packages(user: int | None, *, only_enabled: bool) -> Query[frozenset[str]]:
    """Without --user, pm lists the packages of every user together."""
    whose = "current" if user is None else f"{user:d}"
    return Query(f"pm list packages --user {whose}" + " -e" * only_enabled, parse_packages)


def package(probe: Probe, name: str, user: int | None = None) -> Package:
    if user is None:
        probe.ask_together(CURRENT_USER, packages(None, only_enabled=True))
    number = probe.ask(CURRENT_USER) if user is None else user
    enabled = name in probe.ask(packages(user, only_enabled=True))
    installed = enabled or name in probe.ask(packages(user, only_enabled=False))
    return Package(name, number, installed, enabled)
