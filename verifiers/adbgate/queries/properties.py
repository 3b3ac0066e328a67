"""System properties."""

import re
import shlex
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query
from adbgate.text import quote

NAME = r"[A-Za-z0-9_.:@][A-Za-z0-9_.:@-]*"
_ENTRY = re.compile(rf"\[({NAME})\]: \[(.*)", re.DOTALL)


@dataclass(frozen=True)
class Properties:
    values: dict[str, str]
    in_order: bool
    """getprop sorts its list. One out of order holds a value that looks like further entries."""


def parse_properties(answer: Answer) -> Properties:
    entries: list[tuple[str, list[str]]] = []
    closed = True
    for line in answer.lines():
        if closed and (entry := _ENTRY.fullmatch(line)):
            entries.append((entry[1], [entry[2]]))
        elif entries:
            entries[-1][1].append(line)
        else:
            raise Garbled(f"expected [name]: [value], got {quote(line)}")
        closed = line.endswith("]")
    if not entries or not closed:
        raise Garbled("the list of properties is " + ("cut short" if entries else "empty"))
    names = [name for name, _ in entries]
    values = {name: "\n".join(lines)[:-1] for name, lines in entries}
    return Properties(values, in_order=names == sorted(values))


def parse_property(answer: Answer) -> str:
    if not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled("getprop printed no whole line")
    return "\n".join(answer.lines())


PROPERTIES = Query("getprop", parse_properties)


def one_property(name: str) -> Query[str]:
    return Query(shlex.join(["getprop", name]), parse_property)


def getprop(probe: Probe, name: str) -> str:
    """The value, or "" when it is unset: Android does not tell the two apart."""
    if not re.fullmatch(NAME, name):
        raise ValueError(f"not a property name: {name!r}")
    if probe.shares_answers and (listed := probe.ask(PROPERTIES)).in_order:
        return listed.values.get(name, "")
    return probe.ask(one_property(name))
