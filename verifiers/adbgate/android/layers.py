"""Reads SurfaceFlinger's layers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from adbgate._util.names import slip_between
from adbgate._util.text import quote
from adbgate.android.absence import doubt_absence
from adbgate.android.parsing import whole_dump
from adbgate.android.screen.waking import read_displays, require_in_sight, try_to_wake
from adbgate.model.errors import Garbled, NeedsRoot, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query

_WRAPPER = "RequestedLayerState{"
_AFTER_NAME = re.compile(r"([0-9]+)(?: parentId=([0-9]+))?(?: .*)?")
_DISPLAY = re.compile(r"Display (?:[0-9]+(?: name=.*)?|Root)")
# A window's leading hash, also as vivo writes it, and the time of creation that some vendors append.
_CHANGING = re.compile(
    r"\A(?:Window:)?[0-9a-f]{5,8} (?:type=[0-9]+ )?| [0-9]{2}-[0-9]{2} [0-9:]{8}\.[0-9]{3}\Z"
)


@dataclass(frozen=True)
class Layer:
    """A layer of SurfaceFlinger. It is true when it is on a screen."""

    name: str
    present: bool

    def __bool__(self) -> bool:
        return self.present


@dataclass(frozen=True)
class ListedLayer:
    """One row of `dumpsys SurfaceFlinger --list`."""

    name: str
    number: str
    may_be_detached: bool
    """From Android 15 the list also has layers that left the screen. They hang under no display."""


def parse_layers(answer: Answer) -> tuple[ListedLayer, ...]:
    """Return the listed layers, and for each whether it may have left the screen."""
    if answer.stdout_bytes.startswith(b"Permission Denial"):
        raise NeedsRoot("cannot be seen: the shell may not dump SurfaceFlinger")
    if answer.stderr_bytes.strip():
        raise Garbled(answer.complaint())
    rows: list[tuple[str, str]] = []
    children: dict[str, list[str]] = {}
    loose: list[str] = []
    for line in filter(None, answer.lines()):
        wrapped = line.startswith(_WRAPPER)
        name, mark, rest = (line[len(_WRAPPER) : -1] if wrapped else line).rpartition("#")
        after = _AFTER_NAME.fullmatch(rest)
        if not mark or not after or (wrapped and not line.endswith("}")):
            raise Garbled(f"expected a layer and its number, got {quote(line)}")
        number, parent = after.groups()
        rows.append((name, number))
        if parent:
            children.setdefault(parent, []).append(number)
        elif wrapped and not _DISPLAY.fullmatch(_CHANGING.sub("", name)):
            loose.append(number)
    if not rows:
        raise Unobservable(
            "cannot be seen: SurfaceFlinger lists no layers, as 14 QPR2 and QPR3 may do;"
            " check its window with [[ui]]"
        )
    # The list grows while it is walked, so it ends up with every descendant of a loose layer.
    for number in loose:
        loose += children.pop(number, [])
    doubtful = set(loose)
    return tuple(ListedLayer(name, number, number in doubtful) for name, number in rows)


def parse_hierarchies(answer: Answer) -> dict[str, bool]:
    """Return whether each layer is on a screen, by number. A build without this dump gives none."""
    places: dict[str, bool] = {}
    section = ""
    for line in whole_dump(answer):
        numbers = re.findall("#([0-9]+)", line)
        if line in ("Layer Hierarchy", "Offscreen Hierarchy"):
            section = line
        elif section and numbers:
            places.setdefault(numbers[-1], section == "Layer Hierarchy")
    return places


LAYERS = Query("dumpsys SurfaceFlinger --list", parse_layers)
HIERARCHIES = Query("dumpsys SurfaceFlinger --frontend", parse_hierarchies, ANY_EXIT_CODE)


def has_layer(probe: Probe, fits: Callable[[str], bool], slip_for: Callable[[str], str]) -> bool:
    """Return whether a layer whose name fits is part of a screen.

    `slip_for` returns the slip that alone keeps a name from fitting, or "".
    """
    probe.evidence.displays.append(0)
    if _is_on_a_screen(probe, fits, slip_for):
        return True
    # An activity that cannot be seen is stopped, and its window loses its layer.
    displays = read_displays(probe)
    if try_to_wake(probe, displays):
        live = replace(probe, shared=None)
        displays = read_displays(live)
        if _is_on_a_screen(live, fits, slip_for):
            return True
    require_in_sight(probe, displays, "cannot be seen")
    return False


def _is_on_a_screen(probe: Probe, fits: Callable[[str], bool], slip_for: Callable[[str], str]) -> bool:
    listed = probe.ask(LAYERS)
    fitting = [one for one in listed if fits(one.name)]
    missed = None if fitting else next((one.name for one in listed if slip_for(one.name)), None)
    if missed is not None:
        doubt_absence(probe, slip_for(missed), missed)
    if not fitting or not all(one.may_be_detached for one in fitting):
        return bool(fitting)
    # A native program's layer, such as the boot animation's, is on screen and has no parent either.
    places = probe.confirm(HIERARCHIES, "whether the layer is on a screen") or {}
    if any(places.get(one.number) for one in fitting):
        return True
    if not all(one.number in places for one in fitting):
        raise probe.cannot_see(
            "is listed, but hangs under no display, so it may have left the screen;"
            " set within, or check its window with [[ui]]"
        )
    probe.explain("SurfaceFlinger still holds this layer, but it has left the screen")
    return False


def steady_names(probe: Probe) -> set[str]:
    """Return the layers' names, without the parts that change from run to run."""
    return {_CHANGING.sub("", one.name) for one in probe.ask(LAYERS)}


def check_layer_name(name: str) -> str:
    """Return the name. Raise ValueError unless it is one line, without the number that changes."""
    if not isinstance(name, str) or not name.strip() or min(name) < " ":
        raise ValueError(f"{name!r} is not a layer's name on one line")
    if re.search(r"#[0-9]+\s*\Z", name):
        raise ValueError(f"{name!r} goes without the #number, which changes from run to run")
    return name


def layer(probe: Probe, name: str) -> Layer:
    """Find a layer by its name, as listed or without the parts that change."""
    steady = _CHANGING.sub("", check_layer_name(name))

    def slip_for(listed: str) -> str:
        if steady != name and steady == _CHANGING.sub("", listed):
            return "a hash or a time that changes from run to run; leave it out"
        return slip_between(steady, _CHANGING.sub("", listed))

    present = has_layer(probe, lambda listed: name in (listed, _CHANGING.sub("", listed)), slip_for)
    if not present:
        probe.suggest(name, steady_names)
    return Layer(name, present)
