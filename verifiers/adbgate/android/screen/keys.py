"""The keys that `input keyevent` takes, and the releases that have them."""

from string import ascii_uppercase, digits

from adbgate._util.nearest import nearest
from adbgate.android.properties import one_property
from adbgate.session.probe import Probe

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
_LAST_CODES = {0: 288, 33: 304, 34: 316, 35: 318, 36: 337}
"""By the SDK level from which Android has it."""
_LATE_KEYS = {"RECENT_APPS": 312, "EMOJI_PICKER": 317, "SCREENSHOT": 318}
_DEVICE_KEYS = {
    "POWER": 26,
    "SLEEP": 223,
    "SOFT_SLEEP": 276,
    "WAKEUP": 224,
    "MENU": 82,
    "CALL": 5,
    "ENDCALL": 6,
    "VOLUME_UP": 24,
    "VOLUME_DOWN": 25,
    "VOLUME_MUTE": 164,
    "HEADSETHOOK": 79,
    "MEDIA_PLAY_PAUSE": 85,
    "MEDIA_STOP": 86,
    "MEDIA_NEXT": 87,
    "MEDIA_PREVIOUS": 88,
    "MEDIA_PLAY": 126,
    "MEDIA_PAUSE": 127,
}
_SDK = one_property("ro.build.version.sdk")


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


def is_for_the_device(word: str) -> bool:
    """Return whether a key does its work also when the device is asleep or locked."""
    return word.removeprefix("KEYCODE_") in _DEVICE_KEYS or word in map(str, _DEVICE_KEYS.values())


def require_key(probe: Probe, word: str) -> None:
    """Raise Unobservable for a key that is newer than the device's release."""
    code = int(word) if word.isdecimal() else _LATE_KEYS.get(word.removeprefix("KEYCODE_"), 0)
    if code <= _LAST_CODES[0]:
        return
    sdk = probe.confirm(_SDK, "whether the release has this key", is_new=True)
    if sdk is None:
        return
    level = int(sdk) if sdk.isdecimal() else 0
    if code > max(last for first, last in _LAST_CODES.items() if first <= level):
        raise probe.cannot_see(
            f"was not sent: SDK level {level or 'unknown'} is not known to have this key, and Android drops"
            f' an unknown one in silence; if this build has it, use run = "input keyevent {code}"'
        )
