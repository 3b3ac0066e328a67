"""Writes the values and comments of TOML files."""

from adbgate._util.text import visible

Value = str | int | bool | list[str]

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def toml_value(value: Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(toml_string, value))}]"
    return toml_string(value) if isinstance(value, str) else str(value).lower()


def toml_string(text: str) -> str:
    """Whatever a device's text holds, it can be nothing but a value."""
    return '"' + "".join(map(_toml_character, text)) + '"'


def toml_comment(text: str) -> str:
    return f"# {visible(text)}"


def _toml_character(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
