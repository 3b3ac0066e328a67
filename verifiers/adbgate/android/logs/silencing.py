"""Finds the log levels that make logd throw a record away. It filters as records arrive, in every buffer."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from adbgate._util.text import counted, visible
from adbgate.android.properties import NAME, PROPERTIES, getprop
from adbgate.android.property_history import COMPUTED
from adbgate.android.window import Window, property_states
from adbgate.session.probe import Probe

_RANKS = {"V": 2, "D": 3, "I": 4, "W": 5, "E": 6, "F": 7, "A": 7, "S": 8}

CRASH_TAGS = {"AndroidRuntime": "E", "libc": "F", "DEBUG": "F"}

_Lookup = Callable[[str], str | None]


def silenced_by(probe: Probe, priorities: dict[str, str]) -> str:
    """Return the `name=value` of a property that now hides one of these tags at its priority, or ""."""
    return _silencer(partial(getprop, probe), priorities)


def once_silenced_by(probe: Probe, period: Window, priorities: dict[str, str]) -> str:
    """Return a property as `silenced_by` does, if the run saw or made it so at some time in the window."""
    found = (_silencer(state.get, priorities) for state in property_states(probe, period))
    return visible(next(filter(None, found), ""))


def why_silenced(probe: Probe, period: Window, priorities: dict[str, str], effect: str = "hides them") -> str:
    """Return the words for a level that hides one of these tags, or did in the window. Else return ""."""
    setting = silenced_by(probe, priorities)
    if not setting:
        return blind_time(probe, period, priorities)
    return f"{setting} {effect}; {how_to_unset(setting)}"


def how_to_unset(setting: str) -> str:
    """Return the remedy for a level, given as `name=value`."""
    name = setting.partition("=")[0]
    # Unless it is persistent, a reboot brings back a level that the build sets.
    then = 'reboot or use since = "run"' if name.startswith("persist.") else 'use since = "run"'
    return f"""run `adb shell setprop {name} '""'`, and then {then}"""


def why_silenced_for_any_tag(probe: Probe, period: Window, priorities: dict[str, str]) -> str:
    """Return words as `why_silenced` does, for a line of any tag. Stock builds hold up to dozens at E."""
    lookup = partial(getprop, probe)
    settings = list(dict.fromkeys(_silencers(lookup, priorities)))
    if not settings:
        return blind_time(probe, period, priorities)
    narrower = [] if _silencer(lookup, {"": priorities[""]}) else ["give the line's 'tag'"]
    enough = (level for level in "WEF" if not _silencer(lookup, dict.fromkeys(priorities, level)))
    narrower += [f'set priority = "{level}" if the line has that' for level in islice(enough, 1)]
    if len(settings) == 1:
        return f"{settings[0]} may hide it; {', or '.join([*narrower, how_to_unset(settings[0])])}"
    unset = 'unset each log.tag level that getprop lists, and then use since = "run"'
    others = counted(len(settings) - 1, "other level")
    return f"{settings[0]} and {others} may hide it; {', or '.join([*narrower, unset])}"


def blind_time(probe: Probe, period: Window, priorities: dict[str, str]) -> str:
    """Return the words for a level that hid one of these tags at some time in the window, or ""."""
    setting = once_silenced_by(probe, period, priorities)
    remedy = 'open the window after that, with since = "step" or a mark'
    return setting and f"{setting} held for a time in the window, and may have hidden one; {remedy}"


def every_tag(probe: Probe, period: Window, priority: str) -> dict[str, str]:
    """Return the priorities that must get through, for a line whose tag is not known."""
    listed: Iterable[dict[str, str]] = (probe.ask(PROPERTIES).values, *property_states(probe, period))
    names = (name.removeprefix("persist.") for values in listed for name in values)
    tags = [name.removeprefix("log.tag.") for name in names if name.startswith("log.tag.")]
    # Stock images hold a few chatty tags at I.
    floor = max(priority, "I", key=_RANKS.__getitem__)
    return {"": priority} | dict.fromkeys(filter(None, tags), floor)


def _silencer(lookup: _Lookup, priorities: dict[str, str]) -> str:
    return next(_silencers(lookup, priorities), "")


def _silencers(lookup: _Lookup, priorities: dict[str, str]) -> Iterator[str]:
    for tag, priority in priorities.items():
        has_own_level = tag and re.fullmatch(NAME, f"log.tag.{tag}")
        levels = (has_own_level and _levels(lookup, f"log.tag.{tag}")) or _levels(lookup, "log.tag")
        # Releases differ on whether the persistent one wins, so either is enough.
        yield from (setting for setting, rank in levels.items() if rank > _RANKS[priority])


def _levels(lookup: _Lookup, name: str) -> dict[str, int]:
    """Return the level that a property and its persistent twin set, by `name=value`.

    Only the first letter counts: turning logs off in Settings stores "Settings", read as S.
    """
    values = {key: lookup(key) or "" for key in (f"persist.{name}", name)}
    letters = {key: "S" if COMPUTED.match(value) else value[:1].upper() for key, value in values.items()}
    return {f"{key}={values[key]}": _RANKS[letter] for key, letter in letters.items() if letter in _RANKS}
