"""Validates the tables of one file of a spec, and gives editors the same rules as a JSON Schema."""

import json
from collections.abc import Collection
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.text import shorten
from adbgate.model.tags import TAG, TAG_IN_WORDS
from adbgate.spec.fields import OneLine, Table, Text, shaped
from adbgate.spec.including import Source
from adbgate.spec.judging import SpecCheck
from adbgate.spec.kind import Kind
from adbgate.spec.registry import bundled_kind, own_kind, table_names
from adbgate.spec.waiver import WaiverTable

T = TypeVar("T", bound=Table)

FORMAT_VERSION = 1
MOST_CHECKS = 5000
PROBLEMS_SHOWN = 10


class LabelKeys(Table):
    """The id and the tags of one table. They are no fields of its kind, which may have the same names."""

    id: (
        Annotated[Text, shaped(r"\w[\w./-]{0,99}", "an id: one word of letters, digits and _ . / -")] | None
    ) = None
    """What reports and waivers call the check, however it is reworded or moved. Unique in the suite."""
    tags: list[Annotated[Text, shaped(TAG, TAG_IN_WORDS)]] = []
    """`--tags` runs the checks that have one of those given."""


def label_keys(kind: type[BaseModel]) -> dict[str, str]:
    """Return each label's name by the key that this kind's tables use for it.

    `[[ui]]` has an `id` of its own, so there the key is `check_id`.
    """
    takes_any = kind.model_config.get("extra") == "allow"
    own = {field.alias or name for name, field in kind.model_fields.items()}
    spelled = {f"check_{name}" if takes_any or name in own else name: name for name in LabelKeys.model_fields}
    return {key: name for key, name in spelled.items() if key not in own}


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


class SpecReader:
    """Reads one file's own tables into checks and waivers, and gathers their problems."""

    def __init__(self, source: Source, earlier: list["SpecReader"]) -> None:
        self.source, self.path = source, source.path
        self._document = source.document()
        self._lines = tomlfile.header_lines(source.text)
        self._problems: list[tuple[int, str]] = []
        tomlfile.check_format_version(self._document, self.path, FORMAT_VERSION)
        top = {key: value for key, value in self._document.items() if key in Heading.model_fields}
        self.heading = self._validated(Heading, top, 0, "") or Heading()
        self.kind_files = tuple((self.path.parent / name).resolve() for name in self.heading.kinds)
        self.own_kinds: dict[str, type[Kind]] = {}
        for reader in earlier:
            self.own_kinds |= reader.own_kinds if source.includes(reader.source) else {}
        self.own_kinds |= self._own_kinds()
        tables = {key: self._tables(key) for key in self._document if key not in top}
        waivers = [self._validated(WaiverTable, *table) for table in tables.pop("waiver", [])]
        self.waivers = list(filter(None, waivers))
        if sum(map(len, tables.values())) + sum(len(reader.checks) for reader in earlier) > MOST_CHECKS:
            raise Refused(f"{source.shown}: has more than the limit of {MOST_CHECKS} checks")
        found = [(key, *table) for key, listed in tables.items() for table in listed]
        self.checks: dict[SpecCheck, tuple[int, str]] = {
            check: (line, place)
            for key, table, line, place in sorted(found, key=lambda each: each[2])
            if (check := self._check(self.own_kinds.get(key) or bundled_kind(key), table, line, place))
        }

    @property
    def is_empty(self) -> bool:
        """Whether the file has no table, no kind and no include."""
        return not (self.checks or self.waivers or self.kind_files or self.heading.include)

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

    def _check(self, model: type[Kind], table: Any, line: int, place: str) -> SpecCheck | None:
        """Return the check that a table stands for, or None when it has problems."""
        given, rest, keys = {}, table, label_keys(model)
        if isinstance(table, dict):
            given = {keys[key]: value for key, value in table.items() if key in keys}
            rest = {key: value for key, value in table.items() if key not in keys}
        labels = self._validated(LabelKeys, given, line, place)
        kind = self._validated(model, rest, line, place, keys)
        if not (labels and kind):
            return None
        name = kind.title or kind.subject()
        return SpecCheck(
            name, kind, labels.id or "", frozenset(labels.tags), self._where(line), self.path.absolute()
        )

    def _validated(
        self, model: type[T], table: Any, line: int, place: str, more_keys: Collection[str] = ()
    ) -> T | None:
        """Return the table as `model`. When it does not fit, note its problems and return None."""
        try:
            return model.model_validate(table, context=self.path.absolute().parent)
        except ValidationError as error:
            for problem in tomlfile.problems(error, model, more_keys):
                self.complain(line, place, problem)
            return None

    def _where(self, line: int) -> str:
        return f"{self.source.shown}:{line}" if line else self.source.shown

    def complain(self, line: int, place: str, problem: str) -> None:
        """Note a problem at a line of this file. Refuse the file at once when there are too many."""
        self._problems.append(
            (line, ": ".join(filter(None, (self._where(line), shorten(place, 80), problem))))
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
    for name in table_names():
        table = schema["$defs"][schema["properties"][name]["items"]["$ref"].rpartition("/")[2]]
        table["properties"] |= {key: labels[label] for key, label in label_keys(models[name]).items()}
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=1) + "\n"
