"""Searches the views on screen, and proves that one is not there."""

import re
from dataclasses import dataclass, replace

from adbgate._util.names import WORD, name_check
from adbgate._util.text import quote
from adbgate.android.absence import rule_out_slips
from adbgate.android.screen.covers import what_hides_views, without_furniture
from adbgate.android.screen.displays import Display, Displays, read_app_windows
from adbgate.android.screen.hierarchy import APPLICATION, KEYBOARD, Hierarchy, Node, dump
from adbgate.android.screen.waking import read_displays, require_in_sight, try_to_wake
from adbgate.android.settings import setting_query
from adbgate.session.probe import Probe

CLOSE_IT = 'close it first, as with press = "BACK"'
_ACCESSIBILITY_SERVICES = setting_query("secure", "enabled_accessibility_services", None)


@dataclass(frozen=True)
class Ui:
    """The views that a search found. It is true when there is at least one."""

    shown: bool
    nodes: tuple[Node, ...]
    """Those that match."""

    def __bool__(self) -> bool:
        return self.shown


_check_id = name_check(rf"(?!@|R\.id\.|:?id/){WORD}", "a resource id, such as panel or com.example:id/panel")


def check_selector(id: str | None, text: str | None) -> None:
    """Raise ValueError unless there is an id or a text, and each could be a view's."""
    if (not id and not text) or "" in (id, text):
        raise ValueError("needs 'id' or 'text', and neither may be empty")
    if id is not None:
        _check_id(id)
    if text is not None and (not isinstance(text, str) or re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text)):
        raise ValueError(f"{text!r} is not a view's text: the dump can hold no control character")


def package_of(id: str | None) -> str:
    """Return the package that a resource id names, or "". Any app may use Android's own ids."""
    package = (id or "").rpartition(":id/")[0]
    return "" if package == "android" else package


def matching(screen: Hierarchy | str, id: str | None, text: str | None) -> tuple[Node, ...]:
    """Return the views that match. A keyboard's keys and suggestions may have any text, and so need an id."""
    windows = () if isinstance(screen, str) else screen.windows
    nodes = (node for window in windows if id or window.type != KEYBOARD for node in window.nodes)
    return tuple(
        node
        for node in nodes
        if node.has_area and (id is None or node.has_id(id)) and text in (None, node.text)
    )


def _is_found(screen: Hierarchy | str, displays: Displays | None, id: str | None, text: str | None) -> bool:
    """Return whether a view matches that is no chance likeness on a lock screen or a screen saver."""
    if package_of(id) or isinstance(screen, str):
        return bool(matching(screen, id, text))
    apps = tuple(window for window in screen.windows if window.type == APPLICATION and window.bounds)
    return not (displays and displays[0].is_dark) and bool(matching(replace(screen, windows=apps), id, text))


def ui(probe: Probe, *, id: str | None, text: str | None, timeout: float | None) -> Ui:
    """Dump the screen and search it. Raise Unobservable when a view that is not found may still be shown."""
    check_selector(id, text)
    screen, _ = search(probe, id, text, timeout)
    nodes = matching(screen, id, text)
    return Ui(bool(nodes), nodes)


def search(
    probe: Probe, id: str | None, text: str | None, timeout: float | None
) -> tuple[Hierarchy, Displays | None]:
    """Return a dump that has a matching view, or proves that none is shown, and the displays after it."""
    probe.evidence.displays.append(0)
    live = replace(probe, shared=None)
    screen, displays = dump(probe, timeout), read_displays(live)
    if not _is_found(screen, displays, id, text) and try_to_wake(probe, displays):
        screen, displays = dump(probe, timeout), read_displays(live)
    if not _is_found(screen, displays, id, text):
        require_in_sight(probe, displays, "cannot be seen")
    if isinstance(screen, str):
        raise probe.cannot_see(f"cannot be seen: {screen}")
    if not matching(screen, id, text):
        _explain_the_miss(probe, screen, id, text)
        with probe.aside():
            why = (
                _unreported(screen)
                or _covered(live, screen, displays or {}, package_of(id))
                or _suspended(live, package_of(id))
            )
        if why:
            raise probe.cannot_see(why)
    return screen, displays


def _explain_the_miss(probe: Probe, screen: Hierarchy, id: str | None, text: str | None) -> None:
    shown, with_id = matching(screen, None, None), matching(screen, id, None)
    if text is not None:
        rule_out_slips(probe, text, (node.text for node in with_id), is_prose=True)
    if id is not None and not with_id:
        ids = {node.id if ":" in id else node.id.rpartition("/")[2] for node in shown}
        probe.suggest(id, ids - {""})
    elif id is not None:
        probe.explain(f"the node with this id has the text {quote(with_id[0].text)}")
    elif text is not None:
        probe.suggest(text, {node.text for node in shown} - {""})


def _unreported(screen: Hierarchy) -> str:
    """Return the doubt about a dump that lacks some windows' views, or ""."""
    if not screen.all_windows:
        return "is not in the active window, and uiautomator shows no other window here; use [[layer]]"
    for window in screen.windows:
        if window.is_silent:
            return f"was not found, but {window.name} did not report its views; set within, or use [[layer]]"
    return ""


def _covered(probe: Probe, screen: Hierarchy, displays: Displays, package: str) -> str:
    """Return the doubt about a window that is on top of others, or that the dump leaves out, or ""."""
    unknown = Display(None)
    if not without_furniture(screen.on(0), displays.get(0, unknown)):
        return "was not found, but the dump has no app's window; set within, or use [[layer]]"
    visible = read_app_windows(probe)
    for number in sorted({window.display for window in screen.windows} | set(visible)):
        if not screen.on(number):
            return f"was not found, but uiautomator does not show the app on display {number}; use [[layer]]"
        display = displays.get(number, unknown)
        cover = what_hides_views(screen.on(number), display, visible.get(number, []), package)
        if cover:
            return f"was not found, but {cover} is on top, and may hide it; {CLOSE_IT}, or use [[layer]]"
    return ""


def _suspended(probe: Probe, package: str) -> str:
    """Return the doubt about an accessibility service that may draw the view, or ""."""
    enabled = probe.confirm(_ACCESSIBILITY_SERVICES, "which accessibility services ran", is_new=True)
    for service in filter(None, (enabled or "").split(":")):
        if package in ("", service.partition("/")[0]):
            return (
                f"was not found, but the dump suspends the accessibility service {quote(service)}, and its"
                " windows with it; use [[layer]], or for another app's view, give its id with the package"
            )
    return ""
