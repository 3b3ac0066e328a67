"""A table of a draft, and its text."""

from typing import NamedTuple

from pydantic import ValidationError

from adbgate._util.text import visible
from adbgate.spec.kind import Kind
from adbgate.spec.registry import bundled_kind

Value = str | int | bool | list[str]
Keys = dict[str, Value]

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


class Subject(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".rstrip()


class DraftTable(NamedTuple):
    kind: str
    keys: Keys
    remark: str = ""

    def check(self) -> Kind:
        return bundled_kind(self.kind).model_validate(self.keys)

    def refusal(self) -> str:
        """Why a spec could not hold it; empty if one can."""
        try:
            self.check()
        except ValidationError as error:
            return error.errors()[0]["msg"].removeprefix("Value error, ")
        return ""

    def text(self) -> str:
        remarks = [toml_comment(self.remark)] if self.remark else []
        pairs = [f"{key} = {_toml_value(value)}" for key, value in self.keys.items()]
        return "\n".join([*remarks, f"[[{self.kind}]]", *pairs])


def _toml_value(value: Value) -> str:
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
