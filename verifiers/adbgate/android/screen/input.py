"""Sends taps, keys and text, but none that another window would take.

`input` is silent also when no window takes an event, so its effect needs a check.
"""

import re
import shlex
from dataclasses import replace

from adbgate._util.clock import sleep
from adbgate.android.refusals import stop_if_refused
from adbgate.android.screen.boxes import Box, middle
from adbgate.android.screen.covers import what_hides_views, where_to_tap
from adbgate.android.screen.displays import FOCUS_ATTEMPTS, FOCUS_PAUSE, Display, Displays, read_app_windows
from adbgate.android.screen.hierarchy import KEYBOARD, Hierarchy, Node, dump
from adbgate.android.screen.keys import is_for_the_device, key_word, require_key
from adbgate.android.screen.ui import CLOSE_IT, matching, package_of, search
from adbgate.android.screen.waking import read_displays, require_in_sight, try_to_wake
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

LONGEST_TEXT = 1000
LONGEST_PIECE = 100
"""`input text` waits for the app after each key, so a long text would outlast the query."""
TYPED = "TYPED-TEXT"
_TYPING = f"input text {TYPED}"
_SHORTEST_MASKED = 4
_NOT_SENT = "was not sent"


def tap(probe: Probe, *, id: str | None, text: str | None) -> None:
    """Tap the one node that matches, where no other window covers it. Raise ActionFailed unless one does."""
    timeline = probe.session.timeline
    timeline.lock_tapped_in = None
    screen, displays = search(probe, id, text, None)
    # Only a view that is named with its package may be tapped on a lock screen.
    if displays and (displays[0].is_dark or not package_of(id)):
        if try_to_wake(probe, displays):
            screen, displays = search(probe, id, text, None)
        require_in_sight(probe, displays, _NOT_SENT)
    node = _the_one(probe, screen, displays or {}, id, text)
    x, y = (middle(node.bounds) if displays is None else _aim(probe, screen, displays, node))[:2]
    _inject(probe, tell("input", *(["-d", str(node.display)] if node.display else []), "tap", str(x), str(y)))
    if displays and displays[0].is_locked:
        timeline.lock_tapped_in = timeline.reboots


def _the_one(probe: Probe, screen: Hierarchy, displays: Displays, id: str | None, text: str | None) -> Node:
    nodes = matching(screen, id, text)
    if not nodes:
        raise ActionFailed("no node on the screen matches")
    if len(nodes) == 1:
        return nodes[0]
    windows = [window for window in screen.windows if set(nodes) & set(window.nodes)]
    number = windows[0].display
    cover = len(windows) > 1 and what_hides_views(screen.on(number), displays.get(number, Display(None)))
    if cover:
        raise probe.cannot_see(
            f"{_NOT_SENT}: nodes match in {len(windows)} windows, while {cover} is on top;"
            f" {CLOSE_IT}, or give an id with its package"
        )
    named = ", ".join(f"{node.id or 'no id'} {node.text!r}" for node in nodes[:3])
    raise ActionFailed(f"{len(nodes)} nodes match, so nothing was tapped: {named}")


def _aim(probe: Probe, screen: Hierarchy, displays: Displays, node: Node) -> Box:
    """Return the pixel to tap. Raise Unobservable if another window would take the tap."""
    window = next(window for window in screen.windows if node in window.nodes)
    aim = where_to_tap(node, window, screen.on(window.display), displays.get(window.display, Display(None)))
    if isinstance(aim, str):
        raise probe.cannot_see(f"{_NOT_SENT}: {aim} is on top, and would take it; {CLOSE_IT}")
    return aim


def press(probe: Probe, key: str | int) -> None:
    live, word = replace(probe, shared=None), key_word(key)
    require_key(live, word)
    if not is_for_the_device(word):
        _reach_the_apps(live)
    _inject(probe, tell("input", "keyevent", word))


def check_text(text: str) -> None:
    if not isinstance(text, str) or not 0 < len(text) <= LONGEST_TEXT:
        raise ValueError(f"type_text takes from 1 to {LONGEST_TEXT} characters")
    other = re.search(r"[^ -~\t\n]", text)
    if other:
        raise ValueError(f"Android's virtual keyboard has no key for {other[0]!r}: it types only ASCII")


def type_text(probe: Probe, text: str) -> None:
    """Type text, and keep it out of the evidence."""
    is_an_old_replay = probe.session.transport.replays_earlier_release
    for index, piece in enumerate(_pieces(text, LONGEST_TEXT if is_an_old_replay else LONGEST_PIECE)):
        _require_a_taker(replace(probe, shared=None), "was sent only in part" if index else _NOT_SENT)
        typing = tell("input", "text", piece)
        _inject(probe, replace(typing, shown=_TYPING, to_repeat="dumpsys window displays"))


def traces_of_typing(text: str) -> dict[str, str]:
    """Return the texts by which a report could give it away, each with its stand-in."""
    pieces = [*_pieces(text, LONGEST_TEXT), *_pieces(text, LONGEST_PIECE)]
    fields = {text, *re.split(r"[\t\n]", text), *pieces}
    commands = {shlex.join(["input", "text", piece]): _TYPING for piece in pieces}
    # Shorter ones would match all over a report.
    return commands | {field: TYPED for field in fields if len(field.strip()) >= _SHORTEST_MASKED}


def _pieces(text: str, longest: int) -> list[str]:
    """Cut text to length, and between each % and s: `input text` turns %s into a space, and has no escape."""
    parts = re.split("(?<=%)(?=s)", text)
    return [part[start : start + longest] for part in parts for start in range(0, len(part), longest)]


def _reach_the_apps(probe: Probe, lead: str = _NOT_SENT) -> Displays | None:
    """Wake the device if need be, and return its displays. Raise Unobservable if it stays asleep or locked.

    Return None when the input is meant for the lock screen, as the suite's last tap was.
    """
    displays, timeline = read_displays(probe), probe.session.timeline
    is_at_the_lock = displays and displays[0].is_locked and not displays[0].is_dark
    if is_at_the_lock and timeline.lock_tapped_in == timeline.reboots:
        return None
    timeline.lock_tapped_in = None
    if try_to_wake(probe, displays):
        displays = read_displays(probe)
    require_in_sight(probe, displays, lead)
    return displays


def _require_a_taker(probe: Probe, lead: str) -> None:
    """Raise Unobservable unless the focus is on an app's main window, or in a text field."""
    for attempt in range(FOCUS_ATTEMPTS):
        sleep(FOCUS_PAUSE if attempt else 0)
        displays = _reach_the_apps(probe, lead)
        if displays is None:
            return
        number = next((number for number in sorted(displays) if displays[number].focus is not None), None)
        if number is not None:
            break
    else:
        raise probe.cannot_see(f"{lead}: no window has the focus; open an activity, or tap a field first")
    display = displays[number]
    is_an_app = display.focused_package and not display.shows_a_prompt
    visible = read_app_windows(probe).get(number, [])
    if is_an_app and display.focus_fills_it and sum(not one.is_popup for one in visible) == 1:
        return
    screen = dump(probe, None)
    if isinstance(screen, str):
        raise probe.cannot_see(f"{lead}: a dialog may be on top, and {screen}")
    focused = next((window for window in screen.on(number) if window.has_focus), None)
    if focused and focused.takes_text:
        return
    windows = [window for window in screen.on(number) if window.type != KEYBOARD]
    cover = what_hides_views(windows, display, visible)
    if cover or not is_an_app:
        holder = cover or display.focus_name
        raise probe.cannot_see(f"{lead}: {holder} is on top, and the cursor is in no text field; {CLOSE_IT}")


def _inject(probe: Probe, query: Query[Answer]) -> None:
    """Run `input`, and raise ActionFailed unless it is silent, as it is when it works."""
    answer = probe.ask(query)
    if answer.exit_code or answer.stdout_bytes or answer.stderr_bytes:
        stop_if_refused(probe, query.shown or query.command, answer)
        raise ActionFailed(f"input gave {answer.complaint()}")
