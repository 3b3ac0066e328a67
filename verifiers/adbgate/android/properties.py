"""Reads system properties."""

import re
import shlex
from dataclasses import dataclass

from adbgate._util.names import name_check
from adbgate._util.text import quote
from adbgate.android.selinux import parse_label, type_of
from adbgate.model.errors import Garbled
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

NAME = r"[A-Za-z0-9_.:@][A-Za-z0-9_.:@-]*"
check_property_name = name_check(NAME, "a property name")
_ENTRY = re.compile(rf"\[({NAME})\]: \[(.*)", re.DOTALL)


@dataclass(frozen=True)
class Properties:
    """The list that `getprop` prints."""

    values: dict[str, str]
    unambiguous: bool
    """getprop escapes nothing, so a value may look like further entries, and a stray line like a value."""


def parse_properties(answer: Answer) -> Properties:
    """Return the listed properties, and whether the list can be read in only one way."""
    entries: list[tuple[str, list[str]]] = []
    closed, doubtful = True, False
    for line in answer.lines():
        entry = _ENTRY.fullmatch(line)
        if closed and entry:
            entries.append((entry[1], [entry[2]]))
        elif entries:
            entries[-1][1].append(line)
            doubtful |= closed or entry is not None
        else:
            raise Garbled(f"expected [name]: [value], got {quote(line)}")
        closed = line.endswith("]")
    if not entries or not closed:
        raise Garbled("the list of properties is " + ("cut short" if entries else "empty"))
    names = [name for name, _ in entries]
    values = {name: "\n".join(lines)[:-1] for name, lines in entries}
    # getprop sorts its list, so an entry that is out of order is part of a value.
    return Properties(values, unambiguous=not doubtful and names == sorted(values))


def parse_property(answer: Answer) -> str:
    if not answer.stdout_bytes.endswith(b"\n") or b"\0" in answer.stdout_bytes:
        raise Garbled(f"expected a whole line of text, got {quote(answer.stdout)}")
    return "\n".join(answer.lines())


PROPERTIES = Query("getprop", parse_properties, private=True)


def one_property(name: str) -> Query[str]:
    return Query(shlex.join(["getprop", name]), parse_property)


# Never read from the list, where another property's value could pose as this entry.
BOOT_COMPLETED = one_property("sys.boot_completed")


def getprop(probe: Probe, name: str) -> str:
    """Return a property, or "" when it is empty, unset or hidden. Use it for what every shell may read."""
    check_property_name(name)
    listed = probe.ask(PROPERTIES) if probe.shared else None
    if listed and listed.unambiguous:
        return listed.values.get(name, "")
    return probe.ask(one_property(name))


def sdk_level(probe: Probe) -> int:
    """Return the build's SDK level, or 0 if it gives none."""
    text = getprop(probe, "ro.build.version.sdk")
    return int(text) if re.fullmatch("[0-9]{1,5}", text) else 0


def parse_test(answer: Answer) -> bool:
    if answer.stdout_bytes or answer.stderr_bytes:
        raise Garbled(answer.complaint())
    return answer.exit_code == 0


def confirm_unset(probe: Probe, name: str) -> bool:
    """Raise Unobservable when SELinux hides a property that read as "".

    Return True when it is truly unset, and False when a recording cannot show that.
    """
    label = probe.confirm(
        Query(shlex.join(["getprop", "-Z", name]), parse_label), f"whether the shell may read {name}"
    )
    if label is None:
        return False
    # The properties of one label share a file, which a reader must be able to open.
    if not probe.ask(Query(shlex.join(["test", "-r", f"/dev/__properties__/{label}"]), parse_test, (0, 1))):
        raise probe.needs_root(
            f"cannot be seen: {name} is labelled {type_of(label)}, which is hidden from the shell"
        )
    return True


def visible_property(probe: Probe, name: str) -> str:
    """Return a property as `getprop` does, but confirm that an empty one is not merely hidden."""
    value = getprop(probe, name)
    if not value:
        with probe.aside():
            confirm_unset(probe, name)
        probe.suggest(name, lambda probe: probe.ask(PROPERTIES).values)
    return value
