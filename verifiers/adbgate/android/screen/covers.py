"""Finds the window on top that may hide a view, or would take a tap.

A dump leaves out a view that other windows cover wholly, and every window under a modal one.
"""

from collections.abc import Sequence

from adbgate._util.text import quote
from adbgate.android.screen.boxes import Box, area, common, is_inside, middle, uncovered
from adbgate.android.screen.displays import AppWindow, Display
from adbgate.android.screen.hierarchy import APPLICATION, DIVIDER, KEYBOARD, Node, Window

_LARGEST_GAP = 0.07
"""The share of a display that apps and bars may leave free, as beside a camera's cutout."""
_THICKEST_BAR = 0.1
"""As a share of the display across the bar."""
_THICKEST_HANDLE = 0.07
"""As a share of the display's shorter side. A bubble and the volume dialog are thicker."""


def _whole(windows: list[Window], display: Display) -> Box:
    """Return the bounds of the display that these windows are on."""
    corners = [display.size, *(window.bounds[2:] for window in windows if window.bounds)]
    return 0, 0, max(right for right, _ in corners), max(bottom for _, bottom in corners)


def _is_furniture(window: Window, screen: Box, display: Display) -> bool:
    """Return whether it is a system bar, a handle or a divider, which apps keep their views clear of."""
    box = window.bounds
    if window.type in (APPLICATION, KEYBOARD) or box is None:
        return False
    # A bar may take touches a little beyond its insets.
    if window.type == DIVIDER or any(2 * area(common(box, bar)) >= area(box) for bar in display.bars):
        return True
    width, height = screen[2:]
    if box[2] - box[0] == width or box[3] - box[1] == height:
        x, y = round(width * _THICKEST_BAR), round(height * _THICKEST_BAR)
    else:
        x = y = round(min(width, height) * _THICKEST_HANDLE)
    is_at_an_edge = not area(common(box, (x, y, width - x, height - y)))
    owners = window.packages - {"android"}
    return is_at_an_edge and all("systemui" in name or "launcher" in name for name in owners)


def without_furniture(windows: list[Window], display: Display) -> list[Window]:
    screen = _whole(windows, display)
    return [window for window in windows if not _is_furniture(window, screen, display)]


def what_hides_views(
    windows: list[Window], display: Display, visible: Sequence[AppWindow] = (), package: str = ""
) -> str:
    """Return the name of a window that may hide a view on one display, or "".

    `windows` are the dump's, and `visible` the window manager's. `package` is that of the view's id.
    """
    if display.shuts_out_apps or (display.shows_a_prompt and not display.focus_fills_it):
        return display.focus_name
    others = without_furniture(windows, display)
    if any(window.type == KEYBOARD for window in others):
        return "the keyboard"
    for index, upper in enumerate(others):
        for lower in others[index + 1 :]:
            is_elsewhere = package in upper.packages and package not in lower.packages
            if _overlap(upper, lower) and not is_elsewhere:
                return upper.name
    apps = [window for window in others if window.type == APPLICATION]
    # A letterboxed app leaves a gap too, but has the frame of an activity's main window.
    frames = [one.frame for one in visible if one.is_main]
    is_explained = all(not app.bounds or app.bounds in frames for app in apps)
    if not is_explained or (others and not apps and windows[0].display == 0):
        screen = _whole(windows, display)
        filling = (one.bounds for one in windows if one.bounds and (one in apps or one not in others))
        if sum(map(area, uncovered(screen, filling))) > _LARGEST_GAP * area(screen):
            return next((window for window in others if window.has_focus), others[0]).name
    # A bottom sheet and a see-through activity fill the display, and so look like the only app.
    if len(visible) > len(apps):
        return f"a window above {quote(visible[-1].title)}"
    return ""


def _overlap(one: Window, other: Window) -> bool:
    return bool(one.bounds and other.bounds and area(common(one.bounds, other.bounds)))


def where_to_tap(node: Node, window: Window, windows: list[Window], display: Display) -> Box | str:
    """Return a pixel of the node that a tap would reach, or the name of the window that would take it."""
    if window.type == APPLICATION and window.bounds and display.shuts_out_apps:
        return display.focus_name
    above = windows[: windows.index(window)]
    for upper in above:
        # A dialog may take the taps outside its bounds too.
        if upper.type == APPLICATION and upper.has_focus and _overlap(upper, window):
            return upper.name
    covers = {one.bounds: one.name for one in above if one.bounds}
    if window.bounds is None:  # A dump of the active window does not show the keyboard.
        covers |= dict.fromkeys(display.keyboards, "the keyboard")
    aim = middle(node.bounds)
    taker = next((name for box, name in covers.items() if is_inside(aim, box)), None)
    if taker is None:
        return aim
    # Off its middle, the tap must meet no view that it would not have met there.
    others = [one.bounds for one in window.nodes if not is_inside(aim, one.bounds)]
    free = uncovered(common(node.bounds, window.bounds or node.bounds), [*covers, *others])
    return middle(max(free, key=area)) if any(map(area, free)) else taker
