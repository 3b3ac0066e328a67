"""Sends taps, keys and text. Android confirms only that it took an event, so its effect needs a check."""

import re
import shlex
from dataclasses import replace
from string import ascii_uppercase, digits

from adbgate._util.nearest import nearest
from adbgate.android.screen.ui import ui
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

LONGEST_TEXT = 1000
TYPED = "TYPED-TEXT"
_TYPING = f"input text {TYPED}"
_SHORTEST_MASKED = 4

# `input keyevent` sends an unknown name as KEYCODE_UNKNOWN, and says nothing.
_FAMILIES = {
    "": """3D_MODE 11 12 ALL_APPS APOSTROPHE APP_SWITCH ASSIST AT AVR_INPUT AVR_POWER BACK BACKSLASH BOOKMARK
        BREAK CALCULATOR CALENDAR CALL CAMERA CAPS_LOCK CAPTIONS CLEAR COMMA CONTACTS COPY CUT DEL DVR EISU
        EMOJI_PICKER ENDCALL ENTER ENVELOPE EQUALS ESCAPE EXPLORER FOCUS FORWARD FORWARD_DEL FUNCTION GRAVE
        GUIDE HEADSETHOOK HELP HENKAN HOME INFO INSERT KANA KATAKANA_HIRAGANA LANGUAGE_SWITCH LAST_CHANNEL
        LEFT_BRACKET MANNER_MODE MENU MINUS MOVE_END MOVE_HOME MUHENKAN MUSIC MUTE NOTIFICATION NUM NUM_LOCK
        PAIRING PASTE PERIOD PICTSYMBOLS PLUS POUND POWER PROFILE_SWITCH RECENT_APPS REFRESH RIGHT_BRACKET RO
        SCREENSHOT SCROLL_LOCK SEARCH SEMICOLON SETTINGS SLASH SLEEP SPACE STAR STB_INPUT STB_POWER
        SWITCH_CHARSET SYM SYSRQ TAB TV VOICE_ASSIST WAKEUP WINDOW YEN ZENKAKU_HANKAKU""",
    "ALT_": "LEFT RIGHT",
    "BRIGHTNESS_": "DOWN UP",
    "BUTTON_": """A B C X Y Z L1 L2 R1 R2 MODE SELECT START THUMBL THUMBR
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16""",
    "CHANNEL_": "DOWN UP",
    "CTRL_": "LEFT RIGHT",
    "DPAD_": "CENTER DOWN DOWN_LEFT DOWN_RIGHT LEFT RIGHT UP UP_LEFT UP_RIGHT",
    "F": "1 2 3 4 5 6 7 8 9 10 11 12",
    "MEDIA_": """AUDIO_TRACK CLOSE EJECT FAST_FORWARD NEXT PAUSE PLAY PLAY_PAUSE PREVIOUS RECORD REWIND
        SKIP_BACKWARD SKIP_FORWARD STEP_BACKWARD STEP_FORWARD STOP TOP_MENU""",
    "META_": "LEFT RIGHT",
    "NAVIGATE_": "IN NEXT OUT PREVIOUS",
    "NUMPAD_": """0 1 2 3 4 5 6 7 8 9
        ADD COMMA DIVIDE DOT ENTER EQUALS LEFT_PAREN MULTIPLY RIGHT_PAREN SUBTRACT""",
    "PAGE_": "DOWN UP",
    "PROG_": "BLUE GREEN RED YELLOW",
    "SHIFT_": "LEFT RIGHT",
    "SOFT_": "LEFT RIGHT SLEEP",
    "STEM_": "1 2 3 PRIMARY",
    "SYSTEM_NAVIGATION_": "DOWN LEFT RIGHT UP",
    "THUMBS_": "DOWN UP",
    "TV_": "INPUT POWER",
    "VOLUME_": "DOWN MUTE UP",
    "ZOOM_": "IN OUT",
}
_NAMES = {*ascii_uppercase, *digits} | {
    prefix + name for prefix, names in _FAMILIES.items() for name in names.split()
}
_HIGHEST_CODE = 999


def key_word(key: str | int) -> str:
    """Return a key as `input keyevent` takes it. A name may be in any case, and may leave out KEYCODE_."""
    if type(key) is int and 0 < key <= _HIGHEST_CODE:
        return str(key)
    name = str(key).upper().removeprefix("KEYCODE_")
    if name in _NAMES and isinstance(key, str):
        return f"KEYCODE_{name}"
    close = nearest(name, _NAMES)
    hint = f"did you mean {' or '.join(close)}?" if close else "give any other key by its number"
    raise ValueError(f"{key!r} is not the name of a key, such as HOME or KEYCODE_BACK; {hint}")


def tap(probe: Probe, *, id: str | None, text: str | None) -> None:
    """Tap the middle of the one node that matches. Raise ActionFailed when none does, or several."""
    nodes = ui(probe, id=id, text=text, timeout=None).nodes
    if not nodes:
        raise ActionFailed("no node on the screen matches")
    if len(nodes) > 1:
        named = ", ".join(f"{node.id or 'no id'} {node.text!r}" for node in nodes[:3])
        raise ActionFailed(f"{len(nodes)} nodes match, so nothing was tapped: {named}")
    left, top, right, bottom = nodes[0].bounds
    display = ["-d", str(nodes[0].display)] if nodes[0].display else []
    _inject(probe, tell("input", *display, "tap", str((left + right) // 2), str((top + bottom) // 2)))


def press(probe: Probe, key: str | int) -> None:
    _inject(probe, tell("input", "keyevent", key_word(key)))


def check_text(text: str) -> None:
    if not isinstance(text, str) or not 0 < len(text) <= LONGEST_TEXT:
        raise ValueError(f"type_text takes from 1 to {LONGEST_TEXT} characters")
    other = re.search(r"[^ -~\t\n]", text)
    if other:
        raise ValueError(f"Android's virtual keyboard has no key for {other[0]!r}: it types only ASCII")


def type_text(probe: Probe, text: str) -> None:
    """Type text, and keep it out of the evidence."""
    for piece in _pieces(text):
        typing = tell("input", "text", piece)
        _inject(probe, replace(typing, shown=_TYPING, to_repeat="dumpsys window displays"))


def traces_of_typing(text: str) -> dict[str, str]:
    """Return the texts by which a report could give it away, each with its stand-in."""
    fields = {text, *re.split(r"[\t\n]", text), *_pieces(text)}
    commands = {shlex.join(["input", "text", piece]): _TYPING for piece in _pieces(text)}
    # Shorter ones would match all over a report.
    return commands | {field: TYPED for field in fields if len(field.strip()) >= _SHORTEST_MASKED}


def _pieces(text: str) -> list[str]:
    """Split text between each % and s. `input text` turns %s into a space, and has no escape for it."""
    return re.split("(?<=%)(?=s)", text)


def _inject(probe: Probe, query: Query[Answer]) -> None:
    """Run `input`, and raise ActionFailed unless it is silent, as it is when it works."""
    answer = probe.ask(query)
    if answer.exit_code or answer.stdout_bytes or answer.stderr_bytes:
        raise ActionFailed(f"input gave {answer.complaint()}")
