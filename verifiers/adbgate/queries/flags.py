"""aconfig flags."""

import re
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.nearest import similar_names
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query
from adbgate.queries.truth import ambiguous
from adbgate.text import quote

_ROW = re.compile(
    r"(\S++) ++(enabled|disabled) ++(?:-|\(->(enabled|disabled)\)) ++(\S++) ++read-(only|write)(?: .*)?"
)
_NOT_FOUND = 127


@dataclass(frozen=True)
class Flag:
    name: str
    exists: bool
    enabled: bool | None = None
    """None for a flag that does not exist."""
    staged: bool | None = None
    """What `enabled` becomes at the next boot, if a change is waiting."""
    source: str = ""
    """default, server or local."""
    read_only: bool | None = None

    __bool__ = ambiguous("exists", "enabled")


@dataclass(frozen=True)
class Flags:
    by_name: dict[str, list[Flag]]
    """More than one container may hold a flag of the same name."""
    hidden: str = ""
    """Why the device lists none."""


def parse_flags(answer: Answer) -> Flags:
    if answer.exit_code == _NOT_FOUND and b"not found" in answer.stderr_bytes:
        return Flags({}, "the device has no aflags, which came with Android 14 QPR3")
    if (answer.stdout_bytes + answer.stderr_bytes).startswith(b"Error: must be root"):
        return Flags({}, "aflags needs `adb root` on this build")
    if answer.exit_code:
        raise Garbled(answer.complaint())
    by_name: dict[str, list[Flag]] = {}
    for line in filter(None, answer.lines()):
        if not (row := _ROW.fullmatch(line)):
            raise Garbled(f"expected a row of the flag list, got {quote(line)}")
        staged = row[3] == "enabled" if row[3] else None
        listed = Flag(row[1], True, row[2] == "enabled", staged, row[4], row[5] == "only")
        by_name.setdefault(listed.name, []).append(listed)
    if not by_name or not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled("the list of flags is " + ("cut short" if by_name else "empty"))
    return Flags(by_name)


FLAGS = Query("aflags list", parse_flags, (0, 1, _NOT_FOUND))


def flag(probe: Probe, name: str) -> Flag:
    flags = probe.ask(FLAGS)
    if flags.hidden:
        raise probe.cannot_see(f"cannot be read: {flags.hidden}")
    if name not in flags.by_name:
        probe.leads.append(lambda _: similar_names(name, flags.by_name))
        return Flag(name, exists=False)
    first, *others = flags.by_name[name]
    if any(other.enabled != first.enabled for other in others):
        raise probe.cannot_see("is listed as both enabled and disabled")
    return first
