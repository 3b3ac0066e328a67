"""Finds the log levels that make logd throw a record away. It filters as records arrive, in every buffer."""

import re

from adbgate.android.properties import NAME, PROPERTIES, getprop
from adbgate.session.probe import Probe

_RANKS = {"V": 2, "D": 3, "I": 4, "W": 5, "E": 6, "F": 7, "A": 7, "S": 8}

CRASH_TAGS = {"AndroidRuntime": "E", "libc": "F", "DEBUG": "F"}


def silenced_by(probe: Probe, priorities: dict[str, str]) -> str:
    """Return the `name=value` of a property that hides one of these tags at its priority, or ""."""
    for tag, priority in priorities.items():
        has_own_level = tag and re.fullmatch(NAME, f"log.tag.{tag}")
        levels = (has_own_level and _levels(probe, f"log.tag.{tag}")) or _levels(probe, "log.tag")
        # Releases differ on whether the persistent one wins, so either is enough.
        for setting, rank in levels.items():
            if rank > _RANKS[priority]:
                return setting
    return ""


def any_tag_silenced_by(probe: Probe, priority: str) -> str:
    """Return a property as `silenced_by` does, for a line whose tag is not known."""
    names = (name.removeprefix("persist.") for name in probe.ask(PROPERTIES).values)
    tags = [name.removeprefix("log.tag.") for name in names if name.startswith("log.tag.")]
    # Stock images hold a few chatty tags at I.
    floor = max(priority, "I", key=_RANKS.__getitem__)
    return silenced_by(probe, {"": priority} | dict.fromkeys(filter(None, tags), floor))


def _levels(probe: Probe, name: str) -> dict[str, int]:
    """Return the level that a property and its persistent twin set, by `name=value`.

    Only the first letter counts: turning logs off in Settings stores "Settings", read as S.
    """
    values = {key: getprop(probe, key) for key in (f"persist.{name}", name)}
    return {
        f"{key}={value}": rank for key, value in values.items() if (rank := _RANKS.get(value[:1].upper()))
    }
