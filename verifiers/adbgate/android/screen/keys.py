"""The names of keys. `input keyevent` sends an unknown one as KEYCODE_UNKNOWN, and says nothing."""

from string import ascii_uppercase, digits

from adbgate._util.nearest import nearest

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
