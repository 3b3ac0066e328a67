"""Writes a device's text into TOML, where it can be nothing but a value or a comment."""

from adbgate._util.text import visible

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def string(text: str) -> str:
    return '"' + "".join(map(_character, text)) + '"'


def comment(text: str) -> str:
    return f"# {visible(text)}"


def _character(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
