"""Validates the tables of one file of a spec, and gives editors the same rules as a JSON Schema."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.text import shorten
from adbgate.spec.fields import OneLine, Table, Text
from adbgate.spec.including import Source
from adbgate.spec.judging import SpecCheck
from adbgate.spec.kind import Kind
from adbgate.spec.labels import LabelKeys, label_keys
from adbgate.spec.only_if import BadCondition, condition_schema, read_condition
from adbgate.spec.registry import bundled_kind, own_kind, table_names
from adbgate.spec.waiver import WaiverTable

T = TypeVar("T", bound=Table)

FORMAT_VERSION = 1
MOST_CHECKS = 5000
PROBLEMS_SHOWN = 10


class Heading(Table):
    """The keys above a spec's first table."""

    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = 1
    name: OneLine | None = None
    """The suite's name. By default, the file's."""
    description: Text = ""
    kinds: list[OneLine] = []
    """Python files, relative to the spec, that each define a kind of your own."""
    include: list[OneLine] = []
    """Other specs, relative to this one. Their tables come first, and their waivers and kinds hold here."""


@dataclass(frozen=True, eq=False)
class Written:
    """A table as its file has it. Only its labels are validated, since it may yet be replaced."""

    reader: "SpecReader"
    model: type[Kind]
    keys: dict[str, Any]
    """All but its labels."""
    labels: LabelKeys
    line: int
    place: str

    @property
    def where(self) -> str:
        return self.reader.where(self.line)

    def complain(self, problem: str) -> None:
        self.reader.complain(self.line, self.place, problem)

    def check(self) -> SpecCheck | None:
        """Return the check that it stands for. When it has problems, note them and return None."""
        reader, condition = self.reader, None
        if "only_if" in self.keys:
            try:
                condition = read_condition(self.keys["only_if"], reader.own_kinds, reader.folder)
            except BadCondition as error:
                for problem in error.args:
                    self.complain(problem)
        more_keys = ["only_if", *label_keys(self.model)]
        kind = reader.validated(self.model, self._own_keys(), self.line, self.place, more_keys)
        if kind is None or (condition is None and "only_if" in self.keys):
            return None
        name, file = kind.title or kind.subject(), reader.path.absolute()
        return SpecCheck(name, kind, condition=condition, place=self.where, file=file)

    def name(self) -> str:
        """Return its title or its subject, or "" if it has problems, which are not noted."""
        try:
            kind = self.model.model_validate(self._own_keys(), context=self.reader.folder)
        except ValidationError:
            return ""
        return kind.title or kind.subject()

    def _own_keys(self) -> dict[str, Any]:
        return {key: value for key, value in self.keys.items() if key != "only_if"}


class SpecReader:
    """Reads one file's own tables and waivers, and gathers their problems."""

    def __init__(self, source: Source, earlier: list["SpecReader"]) -> None:
        self.source, self.path = source, source.path
        self.folder = self.path.absolute().parent
        self._document = source.document()
        self._lines = tomlfile.header_lines(source.text)
        self._problems: list[tuple[int, str]] = []
        tomlfile.check_format_version(self._document, self.path, FORMAT_VERSION)
        top = {key: value for key, value in self._document.items() if key in Heading.model_fields}
        self.heading = self.validated(Heading, top, 0, "") or Heading()
        self.kind_files = tuple((self.path.parent / name).resolve() for name in self.heading.kinds)
        self.own_kinds: dict[str, type[Kind]] = {}
        self._included: set[SpecReader] = set()
        for reader in (reader for reader in earlier if source.includes(reader.source)):
            self.own_kinds |= reader.own_kinds
            self._included |= {reader, *reader._included}
        self.own_kinds |= self._own_kinds()
        tables = {key: self._tables(key) for key in self._document if key not in top}
        waivers = [self.validated(WaiverTable, *table) for table in tables.pop("waiver", [])]
        self.waivers = list(filter(None, waivers))
        if sum(map(len, tables.values())) + sum(len(reader.tables) for reader in earlier) > MOST_CHECKS:
            raise Refused(f"{source.shown}: has more than the limit of {MOST_CHECKS} checks")
        found = [(key, *table) for key, listed in tables.items() for table in listed]
        written = (self._written(*each) for each in sorted(found, key=lambda each: each[2]))
        self.tables: list[Written] = list(filter(None, written))

    def includes(self, other: "SpecReader") -> bool:
        """Return whether the file includes the other, also by way of a third."""
        return other in self._included

    def has(self, other: "SpecReader") -> bool:
        """Return whether the other file is this one, or one that it includes."""
        return other is self or self.includes(other)

    @property
    def is_empty(self) -> bool:
        """Whether the file has no table, no kind and no include."""
        return not (self.tables or self.waivers or self.kind_files or self.heading.include)

    def _own_kinds(self) -> dict[str, type[Kind]]:
        """Load the files that `kinds` names, and return their kinds by table name.

        One with a bundled kind's name takes its place, since a later release may bundle any name.
        """
        own: dict[str, type[Kind]] = {}
        for file in dict.fromkeys(self.kind_files):
            if file.stem in (*own, *Heading.model_fields, "waiver"):
                raise Refused(f"{file}: {self.path} already has a use for {file.stem!r}: rename the file")
            own[file.stem] = own_kind(file)
        return own

    def _tables(self, key: str) -> list[tuple[Any, int, str]]:
        """Return the tables under a key, each with its line and its place, such as `[[service]] #2`."""
        value, lines = self._document[key], self._lines.get(key, [])
        known = [*table_names(), *self.own_kinds, "waiver"]
        if key not in known:
            self.complain(
                lines[0] if lines else 0, key, tomlfile.unknown(key, [*known, *Heading.model_fields])
            )
        elif not isinstance(value, list):
            self.complain(0, key, f"each check is a table with double brackets: [[{key}]]")
        else:
            lines = lines if len(lines) == len(value) else [0] * len(value)
            return [(table, lines[n], f"[[{key}]] #{n + 1}") for n, table in enumerate(value)]
        return []

    def _written(self, name: str, table: Any, line: int, place: str) -> Written | None:
        """Return a table with its labels set apart, or None if it is no table."""
        if not isinstance(table, dict):
            self.complain(line, place, "should be a table")
            return None
        model = self.own_kinds.get(name) or bundled_kind(name)
        keys = label_keys(model)
        given = {keys[key]: value for key, value in table.items() if key in keys}
        labels = self.validated(LabelKeys, given, line, place) or LabelKeys()
        rest = {key: value for key, value in table.items() if key not in keys}
        return Written(self, model, rest, labels, line, place)

    def validated(
        self, model: type[T], table: Any, line: int, place: str, more_keys: Collection[str] = ()
    ) -> T | None:
        """Return the table as `model`. When it does not fit, note its problems and return None."""
        try:
            return model.model_validate(table, context=self.folder)
        except ValidationError as error:
            for problem in tomlfile.problems(error, model, more_keys):
                self.complain(line, place, problem)
            return None

    def where(self, line: int) -> str:
        return f"{self.source.shown}:{line}" if line else self.source.shown

    def complain(self, line: int, place: str, problem: str) -> None:
        """Note a problem at a line of this file. Refuse the file at once when there are too many."""
        self._problems.append(
            (line, ": ".join(filter(None, (self.where(line), shorten(place, 80), problem))))
        )
        if len(self._problems) > tomlfile.MOST_PROBLEMS:
            self.refuse_problems(more="many")

    def refuse_problems(self, more: str = "") -> None:
        """Raise Refused with the first of the noted problems, if there are any."""
        lines = [text for _, text in sorted(self._problems, key=lambda problem: problem[0])]
        if len(lines) > PROBLEMS_SHOWN:
            lines[PROBLEMS_SHOWN:] = [f"and {more or len(lines) - PROBLEMS_SHOWN} more"]
        if lines:
            raise Refused("\n  ".join(lines))


def json_schema() -> str:
    models = {name: bundled_kind(name) for name in table_names()} | {"waiver": WaiverTable}
    tables: dict[str, Any] = {name: (list[model], []) for name, model in models.items()}  # type: ignore[valid-type]
    spec = create_model("Spec", __base__=Heading, __doc__="An adbgate spec: a feature's checks.", **tables)
    schema, labels = spec.model_json_schema(), LabelKeys.model_json_schema()["properties"]
    references = {name: schema["properties"][name]["items"]["$ref"] for name in table_names()}
    schema["$defs"]["OnlyIf"] = condition_schema(references)
    for name, reference in references.items():
        table = schema["$defs"][reference.rpartition("/")[2]]
        table["properties"]["only_if"] = {"$ref": "#/$defs/OnlyIf"}
        table["properties"] |= {key: labels[label] for key, label in label_keys(models[name]).items()}
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=1) + "\n"
