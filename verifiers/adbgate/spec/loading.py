"""Puts a spec, or a file of waivers, together from its files."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from adbgate._util.refusal import Refused
from adbgate.spec.including import Source, sources_of
from adbgate.spec.judging import SpecCheck
from adbgate.spec.kind import BundledKind, HostFile
from adbgate.spec.reader import SpecReader
from adbgate.spec.steps import candidates, needed_steps, needs_step
from adbgate.spec.waiver import WaiverTable


@dataclass(frozen=True)
class Spec:
    """A validated spec, with all that it includes."""

    name: str
    checks: tuple[SpecCheck, ...]
    """In the order of the file, after those of the files that it includes."""
    waivers: dict[str, WaiverTable]
    """By place: `#1`, or `(base.toml) #1` in an included file."""
    kind_files: tuple[Path, ...]
    included: tuple[Path, ...]
    empty_includes: tuple[Path, ...]
    """The included files that bring nothing, as after a failed copy."""

    @property
    def host_files(self) -> list[Path]:
        """The files that it includes, and those that keys such as `same_as` name."""
        texts = _texts_in([check.kind for check in self.checks])
        return [*self.included, *(Path(text) for text in texts if isinstance(text, HostFile))]

    def tagged(self, tags: Collection[str]) -> "Spec":
        """Return the part of the spec that `--tags` selects.

        That is the checks with one of these tags, their steps, and each [[do]] that has one or has no tags.
        """
        checks = {check for check in self.checks if not check.is_action and check.tags & set(tags)}
        actions = {c for c in self.checks if checks and c.is_action and (not c.tags or c.tags & set(tags))}
        kept = checks | actions | {step for check in checks for step in needed_steps(check)}
        return replace(self, checks=_linked([check for check in self.checks if check in kept]))

    @property
    def texts_of_own_kinds(self) -> set[str]:
        """The strings in the tables of a user's own kinds. Any may name a file that the kind reads."""
        return set(_texts_in([c.kind for c in self.checks if not isinstance(c.kind, BundledKind)]))


def _texts_in(value: object) -> Iterator[str]:
    """Yield every string in a value, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _texts_in(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)


def load_spec(path: Path) -> Spec:
    """Read a spec and the files that it includes. Raise Refused when one of them is bad."""
    return _load(sources_of(path), path.absolute())


@lru_cache(maxsize=64)
def _load(sources: tuple[Source, ...], absolute: Path) -> Spec:
    """Build a spec from its files' texts. It is cached, since a run may read a spec more than once."""
    *included, own = sources
    readers: list[SpecReader] = []
    for source in sources:
        readers.append(SpecReader(source, readers))
    tables = [check for reader in readers for check in reader.checks]
    _name(readers)
    if tables and all(check.is_action for check in tables):
        raise Refused(f"{own.shown}: holds only [[do]], which is no check: add what must then be true")
    waivers = {
        f"{origin}#{number}": table
        for reader in readers
        for origin in ["" if reader.source is own else f"({os.path.relpath(reader.path, own.path.parent)}) "]
        for number, table in enumerate(reader.waivers, 1)
    }
    return Spec(
        readers[-1].heading.name or own.path.stem,
        _linked(tables),
        waivers,
        tuple(dict.fromkeys(file for reader in readers for file in reader.kind_files)),
        tuple(source.path.absolute() for source in included),
        tuple(Path(os.path.abspath(reader.path)) for reader in readers[:-1] if reader.is_empty),
    )


def load_waivers(path: Path) -> dict[str, WaiverTable]:
    """Read a file of [[waiver]] tables. Raise Refused when it also holds checks."""
    spec = load_spec(path)
    if spec.checks:
        raise Refused(f"{path}: --waivers takes a file of [[waiver]] tables, and this one holds checks")
    return spec.waivers


def _name(readers: list[SpecReader]) -> None:
    """Give each check a unique name, and refuse clashing titles and ids, and a `since = "step"` with no step.

    The spec's own tables are numbered first, so that an include does not rename them.
    """
    uses: Counter[str] = Counter()
    named: dict[str, SpecCheck] = {}
    for reader in (readers[-1], *readers[:-1]):
        for check, place in reader.checks.items():
            uses[check.name] += 1
            if uses[check.name] > 1 and not check.kind.title:
                check.name += f" #{uses[check.name]}"
            other = named.setdefault(check.name, check)
            if other is not check:
                problem = f"another check is already called {check.name!r}: give it another title"
                reader.complain(*place, f"{problem} than the one at {other.place}")
    has_step = False
    for reader in readers:
        for check, place in reader.checks.items():
            if needs_step(check) and not has_step:
                reader.complain(*place, 'since = "step" needs an earlier table that acts, such as a [[do]]')
            has_step |= check.acts
            other = named.setdefault(check.id, check) if check.id else check
            if other is not check:
                reader.complain(*place, f"id: {check.id!r} already names the check at {other.place}")
        reader.refuse_problems()


def _linked(tables: list[SpecCheck]) -> tuple[SpecCheck, ...]:
    """Return copies in which each knows the [[do]] before it, and the tables whose windows may open at it."""
    checks: list[SpecCheck] = []
    last_to_act = action = None
    for table in tables:
        check = replace(table, last_to_act=last_to_act, watchers=[], after=action)
        checks.append(check)
        for step in candidates(check):
            step.watchers.append(check)
        last_to_act = check if check.acts else last_to_act
        action = check if check.is_action else action
    return tuple(checks)
