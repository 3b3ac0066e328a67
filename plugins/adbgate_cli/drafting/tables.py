"""A table of a draft, and its text."""

from typing import NamedTuple

from pydantic import ValidationError

from adbgate._util.tomltext import to_toml, toml_comment
from adbgate.spec.kind import Kind
from adbgate.spec.registry import bundled_kind

Keys = dict[str, str | int | bool | list[str]]


class Subject(NamedTuple):
    """One thing to check, such as the service `sidebar`."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".rstrip()


class DraftTable(NamedTuple):
    """One table of a spec, with the remark for above it."""

    kind: str
    keys: Keys
    remark: str = ""

    def check(self) -> Kind:
        """Return the table as its kind, or raise ValidationError."""
        return bundled_kind(self.kind).model_validate(self.keys)

    def refusal(self) -> str:
        """Return why a spec could not hold the table, or ""."""
        try:
            self.check()
        except ValidationError as error:
            return error.errors()[0]["msg"].removeprefix("Value error, ")
        return ""

    def text(self) -> str:
        """Return the table as TOML."""
        remark = toml_comment(self.remark) if self.remark else ""
        return remark + to_toml({self.kind: [self.keys]})
