"""Reads a spec, or a file of waivers, and refuses whatever is not plainly meant."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.text import shorten
from adbgate.spec.fields import OneLine, Table, Text
from adbgate.spec.judging import SpecCheck
from adbgate.spec.kind import BundledKind, HostFile, Kind
from adbgate.spec.registry import own_kind, table_model, table_names
from adbgate.spec.waiver import WaiverTable
from adbgate.spec.windowed import Windowed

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


@dataclass(frozen=True)
class Spec:
    name: str
    checks: tuple[SpecCheck, ...]
    """In the order of the file."""
    waivers: tuple[WaiverTable, ...]
    kind_files: tuple[Path, ...]

    @property
    def host_files(self) -> list[Path]:
        """Those that keys such as `same_as` name."""
        texts = _texts_in([check.kind for check in self.checks])
        return [Path(text) for text in texts if isinstance(text, HostFile)]

    @property
    def texts_of_own_kinds(self) -> set[str]:
        """Any of them may name a file that the kind reads."""
        return set(_texts_in([c.kind for c in self.checks if not isinstance(c.kind, BundledKind)]))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _texts_in(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)


def load_spec(path: Path) -> Spec:
    return _load(path, path.absolute(), tomlfile.read_text(path))


@lru_cache(maxsize=64)
def _load(path: Path, absolute: Path, text: str) -> Spec:
    """`adbgate verify` reads a spec twice: before it asks the device, and again in pytest."""
    return _Reader(path, text).read()


def load_waivers(path: Path) -> tuple[WaiverTable, ...]:
    spec = load_spec(path)
    if spec.checks:
        raise Refused(f"{path}: --waivers takes a file of [[waiver]] tables, and this one holds checks")
    return spec.waivers


class _Reader:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._document = tomlfile.parse(text, path)
        self._lines = tomlfile.header_lines(text)
        self._problems: list[tuple[int, str]] = []

    def read(self) -> Spec:
        tomlfile.check_format_version(self._document, self._path, FORMAT_VERSION)
        top = {key: value for key, value in self._document.items() if key in Heading.model_fields}
        heading = self._validated(Heading, top, 0, "") or Heading()
        kind_files = tuple((self._path.parent / name).resolve() for name in heading.kinds)
        own = self._own_kinds(kind_files)
        tables = {key: self._tables(key, own) for key in self._document if key not in top}
        if sum(len(found) for key, found in tables.items() if key != "waiver") > MOST_CHECKS:
            raise Refused(f"{self._path}: has more than the limit of {MOST_CHECKS} checks")
        waivers = [self._validated(WaiverTable, *table) for table in tables.pop("waiver", [])]
        checks = [
            (line, place, kind)
            for key, found in tables.items()
            for table, line, place in found
            if (kind := self._validated(own.get(key) or table_model(key), table, line, place))
        ]
        named = self._named(sorted(checks, key=lambda check: check[0]))
        self._refuse_problems()
        if named and all(check.is_action for check in named):
            raise Refused(f"{self._path}: holds only [[do]], which is no check: add what must then be true")
        return Spec(heading.name or self._path.stem, named, tuple(filter(None, waivers)), kind_files)

    def _own_kinds(self, files: tuple[Path, ...]) -> dict[str, type[Kind]]:
        """One with a bundled kind's name takes its place, since a later release may bundle any name."""
        own: dict[str, type[Kind]] = {}
        for file in dict.fromkeys(files):
            if file.stem in (*own, *Heading.model_fields, "waiver"):
                raise Refused(f"{file}: {self._path} already has a use for {file.stem!r}: rename the file")
            own[file.stem] = own_kind(file)
        return own

    def _tables(self, key: str, own: dict[str, type[Kind]]) -> list[tuple[Any, int, str]]:
        value, lines = self._document[key], self._lines.get(key, [])
        known = [*table_names(), *own, "waiver"]
        if key not in known:
            self._complain(
                lines[0] if lines else 0, key, tomlfile.unknown(key, [*known, *Heading.model_fields])
            )
        elif not isinstance(value, list):
            self._complain(0, key, f"each check is a table with double brackets: [[{key}]]")
        else:
            lines = lines if len(lines) == len(value) else [0] * len(value)
            return [(table, lines[n], f"[[{key}]] #{n + 1}") for n, table in enumerate(value)]
        return []

    def _validated(self, model: type[T], table: Any, line: int, place: str) -> T | None:
        try:
            return model.model_validate(table, context=self._path.absolute().parent)
        except ValidationError as error:
            for problem in tomlfile.problems(error, model):
                self._complain(line, place, problem)
            return None

    def _named(self, checks: list[tuple[int, str, Kind]]) -> tuple[SpecCheck, ...]:
        named: dict[str, SpecCheck] = {}
        uses: Counter[str] = Counter()
        step: SpecCheck | None = None
        action: SpecCheck | None = None
        for line, place, kind in checks:
            name = kind.title or kind.subject()
            uses[name] += 1
            if uses[name] > 1 and not kind.title:
                name += f" #{uses[name]}"
            if name in named:
                self._complain(
                    line, place, f"another check is already called {name!r}: give it another title"
                )
            named[name] = check = SpecCheck(name, kind, after=action)
            if isinstance(kind, Windowed) and kind.since == "step":
                if step:
                    check.step, step.is_step = step, True
                else:
                    self._complain(
                        line, place, 'since = "step" needs an earlier table that acts, such as a [[do]]'
                    )
            step = check if check.acts else step
            action = check if check.is_action else action
        return tuple(named.values())

    def _complain(self, line: int, place: str, problem: str) -> None:
        where = f"{self._path}:{line}" if line else str(self._path)
        self._problems.append((line, ": ".join(filter(None, (where, shorten(place, 80), problem)))))
        if len(self._problems) > tomlfile.MOST_PROBLEMS:
            self._refuse_problems(more="many")

    def _refuse_problems(self, more: str = "") -> None:
        lines = [text for _, text in sorted(self._problems, key=lambda problem: problem[0])]
        if len(lines) > PROBLEMS_SHOWN:
            lines[PROBLEMS_SHOWN:] = [f"and {more or len(lines) - PROBLEMS_SHOWN} more"]
        if lines:
            raise Refused("\n  ".join(lines))
