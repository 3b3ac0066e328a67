"""Reads the runtime resource overlays."""

import re
import shlex
from dataclasses import dataclass
from functools import partial
from typing import Literal

from adbgate._util.names import WORD, name_check
from adbgate._util.text import quote, shorten
from adbgate.android.logs.lines import DEFAULT_BUFFERS, matching_lines
from adbgate.android.packages import CURRENT_USER, PACKAGE_NAME, packages
from adbgate.android.parsing import CMD_EXIT_CODES
from adbgate.model.errors import Garbled, NeedsRoot, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.session.truth import ambiguous

State = Literal["enabled", "disabled", "broken"]

check_overlay_name = name_check(rf"{PACKAGE_NAME}(?::{WORD})?", "an overlay's name: PACKAGE, or PACKAGE:NAME")
_ROW = re.compile(r"(\[x\]|\[ \]|---) (\S+)")
_STATES: dict[str, State] = {"[x]": "enabled", "[ ]": "disabled", "---": "broken"}
_FIELD = re.compile(r" +(m\w+)\.*: (.*)")


@dataclass(frozen=True)
class Overlay:
    """A runtime resource overlay, for one user."""

    name: str
    user: int
    state: State | None = None
    """broken: Android knows it and cannot apply it. None when it is not installed."""
    target: str | None = None
    """The package whose resources it replaces."""

    __bool__ = ambiguous("installed", "enabled")

    @property
    def installed(self) -> bool:
        """Whether the overlay manager knows it for this user."""
        return self.state is not None

    @property
    def enabled(self) -> bool:
        """Whether it is switched on, and can be applied."""
        return self.state == "enabled"


def parse_overlays(answer: Answer) -> dict[str, tuple[State, str]]:
    """Return each overlay's state and target, by name.

    The list has a group for each target: its name, its overlays and an empty line.
    """
    denial = re.search(r"SecurityException: (.+)", answer.stderr)
    if answer.exit_code and denial:
        raise NeedsRoot(f"may not be read by the shell: {quote(denial[1])}")
    if answer.exit_code or answer.stderr_bytes:
        raise Garbled(answer.complaint())
    listed: dict[str, tuple[State, str]] = {}
    target = ""
    for line in answer.lines():
        row = _ROW.fullmatch(line)
        if target and row:
            listed[row[2]] = _STATES[row[1]], target
        elif not line or (not target and re.fullmatch(r"[\w.-]+", line)):
            target = line
        else:
            raise Garbled(f"expected a row of the overlay list, got {quote(line)}")
    if target:
        raise Garbled("the list of overlays is cut short")
    if not listed:
        raise Unobservable(
            "cannot be seen: the device lists no overlay at all, as for an unknown user;"
            " check 'user', or use [[package]]"
        )
    return listed


def overlays(user: int) -> Query[dict[str, tuple[State, str]]]:
    # Without --user, the list is user 0's, whoever the current user is.
    return Query(f"cmd overlay list --user {user:d}", parse_overlays, CMD_EXIT_CODES)


def overlay(probe: Probe, name: str, user: int | None) -> Overlay:
    """Find an overlay in a user's list, and note how to diagnose one that is missing or broken."""
    check_overlay_name(name)
    number = probe.ask(CURRENT_USER) if user is None else user
    listed = probe.ask(overlays(number))
    if name not in listed:
        probe.evidence.likely_causes.append(partial(_only_a_package, name, user))
        probe.suggest(name, listed)
        return Overlay(name, number)
    found = Overlay(name, number, *listed[name])
    if found.state == "broken":
        probe.evidence.likely_causes += [partial(_why_broken, found), partial(_what_idmap_logged, found)]
    return found


def _only_a_package(name: str, user: int | None, probe: Probe) -> list[str]:
    if name not in probe.ask(packages(user, only_enabled=False)):
        return []
    return ["a package of this name is installed, but is no overlay: look at <overlay> in its manifest"]


def _dump_fields(found: Overlay, probe: Probe) -> dict[str, str]:
    def parse(answer: Answer) -> dict[str, str]:
        # The first stanza is the overlay's own.
        rows = filter(None, map(_FIELD.fullmatch, answer.lines()))
        return {row[1]: row[2] for row in reversed(list(rows))}

    words = ["cmd", "overlay", "dump", "--user", str(found.user), found.name]
    return probe.ask(Query(shlex.join(words), parse))


def _why_broken(found: Overlay, probe: Probe) -> list[str]:
    """Diagnose a broken overlay from its state in the overlay manager."""
    state = _dump_fields(found, probe)["mState"]
    match state:
        case "STATE_NO_IDMAP":
            return [
                f"idmap refused it ({state}): none of its resources is in {found.target}, or that package's"
                " <overlayable> does not admit its targetName, partition or signature"
            ]
        case "STATE_MISSING_TARGET":
            return [f"its target {found.target} is not installed for user {found.user} ({state})"]
    return [f"the overlay manager has it in {state}"]


def _what_idmap_logged(found: Overlay, probe: Probe) -> list[str]:
    path = re.escape(_dump_fields(found, probe)["mBaseCodePath"])
    about_it = f"generate idmap for .* and {path}|overlay '{path}' "
    # The reason is an exception's message: on the same line, or on the next one of the same record.
    pattern = f"{about_it}|ServiceSpecificException: "
    lines = list(matching_lines(probe, pattern, None, "V", DEFAULT_BUFFERS, "boot", allow_gaps=False))
    records = {(line.pid, line.time_ns) for line in lines if re.search(about_it, line.message)}
    said = (line.message for line in lines if (line.pid, line.time_ns) in records)
    return [f"the log says: {shorten(text, 500)}" for text in list(dict.fromkeys(said))[:3]]
