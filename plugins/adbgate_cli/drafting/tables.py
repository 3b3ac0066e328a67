"""The table that describes each kind of object as it is now."""

from dataclasses import dataclass

from pydantic import ValidationError

from adbgate.android.files import file
from adbgate.android.properties import getprop
from adbgate.android.services import service
from adbgate.model.errors import Unobservable
from adbgate.session.probe import Probe
from adbgate.spec.kind import Kind
from adbgate.spec.kinds.file import FileCheck
from adbgate.spec.kinds.init_service import InitServiceCheck
from adbgate.spec.kinds.package import PackageCheck
from adbgate.spec.kinds.process import ProcessCheck
from adbgate.spec.kinds.property import PropertyCheck
from adbgate.spec.kinds.service import ServiceCheck
from adbgate_cli.drafting import toml_text, volatile

_KINDS: dict[str, type[Kind]] = {
    "service": ServiceCheck,
    "package": PackageCheck,
    "process": ProcessCheck,
    "init_service": InitServiceCheck,
    "property": PropertyCheck,
    "file": FileCheck,
}


@dataclass(frozen=True)
class Subject:
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True)
class DraftTable:
    kind: str
    keys: dict[str, str]
    remark: str = ""

    def check(self) -> Kind:
        return _KINDS[self.kind].model_validate(self.keys)

    def refusal(self) -> str:
        """Why a spec could not hold it; empty if one can."""
        try:
            self.check()
        except ValidationError as error:
            return error.errors()[0]["msg"].removeprefix("Value error, ")
        return ""

    def text(self) -> str:
        lines = [toml_text.comment(self.remark)] if self.remark else []
        lines += [
            f"[[{self.kind}]]",
            *(f"{key} = {toml_text.string(text)}" for key, text in self.keys.items()),
        ]
        return "\n".join(lines)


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
    return DraftTable("service", keys, "A lazy service: it is not registered while idle." * lazy)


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
