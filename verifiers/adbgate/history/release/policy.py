"""Reads release.toml, in which each `[[require]]` is one cell of the release's matrix."""

import json
import os
import re
import shlex
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from adbgate._util import tomlfile
from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate.history.gate.demands import AGE, AN_AGE, Demands, parse_age
from adbgate.history.gate.expected import expected_suites
from adbgate.model.record import Record
from adbgate.model.tags import TAG, TAG_IN_WORDS, with_tags
from adbgate.run.bundled import BUNDLED, DEFAULT
from adbgate.spec.fields import OneLine, Table, shaped
from adbgate.version import __version__

T = TypeVar("T", bound=Table)

FORMAT_VERSION = 1
MOST_CELLS = 1000
_PROBLEMS_SHOWN = 10
_MOST_PLACEHOLDERS = 4


class Requirement(Table):
    """One cell: a suite that must pass on a product. Its keys are the options of `adbgate gate`."""

    product: Annotated[str, shaped(r"[^\s/:]+", "a product's name, as in ro.product.name")] | None = None
    """The devices' ro.product.name. Each cell needs one."""
    suite: OneLine | Annotated[list[OneLine], Field(min_length=1)] = DEFAULT
    """A bundled name, or a path relative to this file. For a run of several, a list."""
    tags: list[Annotated[str, shaped(TAG, TAG_IN_WORDS)]] = []
    """The --tags that the runs had."""
    devices: Annotated[int, Field(ge=1, lt=10**9)] = 1
    """The fewest distinct real devices."""
    fingerprint: OneLine | None = None
    """The ro.build.fingerprint of every device."""
    max_age: Annotated[str, shaped(AGE, AN_AGE)] | None = None
    """The oldest evidence allowed, such as "24h"."""
    accept: list[Literal["since", "restarts", "waivers", "remount", "known-failures", "reflashed"]] = []
    """The ways in which a run may be weakened. `reflashed`: a device may also have run as another product."""
    chain: bool = False
    """Demand the whole chain of `adbgate feature verify`."""


class Policy(Requirement):
    """What a release must prove. A key at the top is each cell's default."""

    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = 1
    name: OneLine | None = None
    """The release's name, for its page."""
    require: Annotated[list[Requirement], Field(min_length=1, max_length=MOST_CELLS)]


@dataclass(frozen=True, eq=False)
class Cell:
    """One suite that must pass on one product, with the gate's demands for it."""

    suites: list[str]
    """As `adbgate verify` takes them, in the current folder."""
    tags: list[str]
    demands: Demands

    @property
    def suite(self) -> str:
        return with_tags(" ".join(self.suites), self.tags)

    @property
    def command(self) -> str:
        """The command whose run would fill the cell."""
        count = self.demands.devices
        serials = ",".join(f"SERIAL{n + 1}" for n in range(min(count, _MOST_PLACEHOLDERS)))
        serials = "SERIAL" if count == 1 else serials + (",..." if count > _MOST_PLACEHOLDERS else "")
        words = ["feature", "verify"] if self.demands.chain else ["verify", *self.suites]
        tags = [f"--tags={','.join(self.tags)}"] if self.tags else []
        return shlex.join(["adbgate", *words, *tags, f"--serial={serials}"])


def json_schema() -> str:
    schema = {"$schema": GenerateJsonSchema.schema_dialect, **Policy.model_json_schema()}
    return json.dumps(schema, indent=1) + "\n"


def is_policy(path: Path) -> bool:
    """Tell whether a TOML file is meant as a policy, by keys that no spec has.

    One with a mistake counts too, so that lint explains it in a policy's words.
    """
    document = tomlfile.parse(tomlfile.read_text(path), path)
    own = {"require", "requires", "max_age", "accept", "product", "suite"}
    return not own.isdisjoint(document) and {"kinds", "include"}.isdisjoint(document)


def load_policy(path: Path, now: datetime) -> tuple[str, list[Cell]]:
    """Return the release's name and its cells, or raise Refused."""
    return _Reader(path).read(now)


class _Reader:
    """Reads one policy, and gathers all of its problems before it refuses."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, tomlfile.read_text(path)
        self._problems: list[tuple[int, str]] = []

    def read(self, now: datetime) -> tuple[str, list[Cell]]:
        document = tomlfile.parse(self._text, self._path)
        tomlfile.check_format_version(document, self._path, FORMAT_VERSION)
        tables = document.get("require")
        top = self._validated(Policy, document | {"require": [{}]}, 0)
        if not isinstance(tables, list) or not 0 < len(tables) <= MOST_CELLS:
            self._complain(
                0, f"require: needs 1 to {MOST_CELLS} tables, each with double brackets: [[require]]"
            )
            tables = []
        lines = tomlfile.header_lines(self._text).get("require", [])
        lines = lines if len(lines) == len(tables) else [0] * len(tables)
        cells: dict[str, tuple[int, Cell]] = {}
        for table, line in zip(tables, lines, strict=True):
            own = self._validated(Requirement, table, line)
            if own and top:
                wanted = top.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
                cell = self._cell(wanted, line, now)
                if cell:
                    earlier, kept = cells.setdefault(wanted.model_dump_json(), (line, cell))
                    if kept is not cell:
                        self._complain(line, f"[[require]]: repeats the cell at line {earlier}")
        if self._problems or top is None:
            shown = [text for _, text in sorted(self._problems)[:_PROBLEMS_SHOWN]]
            raise Refused("\n  ".join(map(visible, shown)))
        return top.name or self._path.name, [cell for _, cell in cells.values()]

    def _cell(self, wanted: Requirement, line: int, now: datetime) -> Cell | None:
        """Return the cell for a requirement, or note a problem and return None."""
        if wanted.product is None:
            self._complain(line, "product: is required, here or at the top")
            return None
        words = [wanted.suite] if isinstance(wanted.suite, str) else wanted.suite
        tags = sorted(set(wanted.tags))
        try:
            suite = expected_suites(words, self._path.absolute().parent, tags)
            # A suite is read on first use, and a cell with no report would hide its mistakes.
            suite(Record(source="device", run_id="", adbgate_version=__version__, started_at=""))
        except Refused as error:
            self._complain(line, f"suite: {error}")
            return None
        demands = Demands(
            suite=suite,
            now=now,
            devices=wanted.devices,
            fingerprint=wanted.fingerprint,
            max_age=parse_age(wanted.max_age) if wanted.max_age else None,
            accept=frozenset(wanted.accept),
            chain=wanted.chain,
            product=wanted.product,
        )
        return Cell([word if word in BUNDLED else self._from_here(word) for word in words], tags, demands)

    def _from_here(self, word: str) -> str:
        """Turn a path from the policy's folder into an argument for the current folder."""
        path = os.path.relpath(self._path.parent / word)
        return f"./{path}" if path in BUNDLED or path.startswith("-") else path

    def _validated(self, model: type[T], table: Any, line: int) -> T | None:
        """Return the table as this model, or note its problems and return None."""
        try:
            return model.model_validate(table)
        except ValidationError as error:
            for problem in tomlfile.problems(error, model):
                self._complain(line, problem)
            return None

    def _complain(self, table_line: int, problem: str) -> None:
        """Note a problem at the line of its key. `problem` starts with that key."""
        line = tomlfile.key_line(self._text, re.split(r"[:.]| #", problem)[0], table_line)
        self._problems.append((line, f"{self._path}{f':{line}' if line else ''}: {problem}"))
