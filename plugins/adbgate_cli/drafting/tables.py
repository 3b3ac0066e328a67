"""The table that describes each kind of object as it is now."""

from typing import NamedTuple

from pydantic import ValidationError

from adbgate._util.text import visible
from adbgate.android.files import file
from adbgate.android.properties import getprop
from adbgate.android.services import service
from adbgate.model.errors import Unobservable
from adbgate.session.probe import Probe
from adbgate.spec.kind import Kind
from adbgate.spec.registry import bundled_kind
from adbgate_cli.drafting import volatile

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


class Subject(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class DraftTable(NamedTuple):
    kind: str
    keys: dict[str, str]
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
        pairs = [f"{key} = {toml_string(text)}" for key, text in self.keys.items()]
        return "\n".join([*remarks, f"[[{self.kind}]]", *pairs])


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


def presence_table(subject: Subject, remark: str = "") -> DraftTable:
    """Asserts only that it is there."""
    keys = {"path" if subject.kind == "file" else "name": subject.name}
    return DraftTable(subject.kind, keys | ({"matches": "."} if subject.kind == "property" else {}), remark)


def describe(probe: Probe, subject: Subject) -> DraftTable:
    """What is missing gets a table too, which then does not pass."""
    describer = {"service": _service, "property": _property, "file": _file}.get(subject.kind)
    return describer(probe, subject) if describer else presence_table(subject)


def _service(probe: Probe, subject: Subject) -> DraftTable:
    keys = {"name": subject.name}
    if descriptor := service(probe, subject.name).descriptor:
        keys["descriptor"] = descriptor
    lazy = volatile.runs_on_demand(subject.name)
    return DraftTable("service", keys, "A lazy service: it is not registered while idle." if lazy else "")


def _property(probe: Probe, subject: Subject) -> DraftTable:
    value = getprop(probe, subject.name)
    if not value or volatile.is_volatile_property(subject.name, value):
        return presence_table(subject, "Its value looks volatile, so it only has to be set.")
    return DraftTable("property", {"name": subject.name, "equals": value})


def _file(probe: Probe, subject: Subject) -> DraftTable:
    keys = {"path": subject.name}
    try:
        found = file(probe, subject.name)
        if found.mode:
            keys["mode"] = found.mode
        if found.regular and volatile.has_volatile_content(subject.name):
            return DraftTable("file", keys, "No sha256: files here change while the device runs.")
        if found.sha256:
            keys["sha256"] = found.sha256
    except Unobservable as error:
        return DraftTable("file", keys, f"No sha256: it {error}.")
    return DraftTable("file", keys)
