"""Reads aconfig flags."""

import re
from dataclasses import dataclass

from adbgate._util.names import name_check
from adbgate._util.text import quote
from adbgate.android.parsing import refuse_if_cut, rows
from adbgate.model.errors import Garbled, NeedsRoot, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.session.truth import ambiguous

# 14 QPR3 gives the package and the name a column each, says true or false, and has no staged value.
_ROW = re.compile(
    r"(?P<name>\S++(?: ++\w++)??) ++(?P<value>enabled|disabled|true|false) ++"
    r"(?:(?:-|\(->(?P<staged>enabled|disabled)\)) ++)?(?P<source>\w++) ++read-(?P<access>only|write)(?: .*)?"
)
_NEEDS_ROOT = re.compile(r"Error: .*(?:must be root|[Pp]ermission denied|not permitted).*")
_NOT_FOUND = 127
FLAG_NAME = r"\w+(\.\w+)+"
check_flag_name = name_check(FLAG_NAME, "a flag's full name: PACKAGE.FLAG")


@dataclass(frozen=True)
class Flag:
    """An aconfig flag, as `aflags list` shows it."""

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


def parse_flags(answer: Answer) -> dict[str, list[Flag]]:
    """Return the rows of each flag, by name. More than one container may hold a flag of the same name."""
    if answer.exit_code == _NOT_FOUND and b"not found" in answer.stderr_bytes:
        raise Unobservable(
            "cannot be read: the device has no aflags, which came with Android 14 QPR3;"
            " use [[device_config]] there"
        )
    # Without root, 15.0 fails to open the flags' files and exits 0. Later releases refuse to start.
    refusal = _NEEDS_ROOT.match(answer.stdout + answer.stderr)
    if refusal:
        raise NeedsRoot(f"cannot be read: aflags refuses the shell: {quote(refusal[0])}")
    if answer.exit_code:
        raise Garbled(answer.complaint())
    by_name: dict[str, list[Flag]] = {}
    for row in rows(filter(None, answer.lines()), _ROW, "a row of the flag list"):
        name, enabled = ".".join(row["name"].split()), row["value"] in ("enabled", "true")
        staged = row["staged"] == "enabled" if row["staged"] else None
        listed = Flag(name, True, enabled, staged, row["source"], row["access"] == "only")
        by_name.setdefault(listed.name, []).append(listed)
    if not by_name:
        raise Garbled("the list of flags is empty")
    refuse_if_cut(answer, "the list of flags")
    return by_name


FLAGS = Query("aflags list", parse_flags, (0, 1, _NOT_FOUND))


def enabled_or_disabled(enabled: bool | None) -> str:
    return "enabled" if enabled else "disabled"


def listings(probe: Probe, name: str) -> list[Flag]:
    """Return a flag's rows. There are none when the build does not define it."""
    check_flag_name(name)
    flags = probe.ask(FLAGS)
    if name not in flags:
        probe.suggest(name, flags)
    return flags.get(name, [])


def flag(probe: Probe, name: str) -> Flag:
    """Return a flag's first row, unless the rows disagree or show a value that has no effect."""
    listed = listings(probe, name)
    if not listed:
        return Flag(name, exists=False)
    if len({row.enabled for row in listed}) > 1:
        raise probe.cannot_see(
            "is listed as both enabled and disabled; judge its rows of `aflags list` with a [[command]]"
        )
    for row in listed:
        # Up to 15.0, aflags lays DeviceConfig over every flag, even one whose value is compiled in.
        if row.read_only and row.source != "default":
            raise probe.cannot_see(
                f"cannot be read: it is read-only, and aflags shows a {row.source} value that has no effect; "
                "remove the override with `device_config delete`"
            )
    return listed[0]
