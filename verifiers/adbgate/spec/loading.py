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
from adbgate.spec.replacing import Slot, slots_of
from adbgate.spec.steps import candidates, needed_steps, needs_step
from adbgate.spec.waiver import WaiverTable


@dataclass(frozen=True)
class Spec:
    """A validated spec, with all that it includes."""

    name: str
    checks: tuple[SpecCheck, ...]
    """In the order of the file, after those of the files that it includes."""
    waivers: dict[str, WaiverTable]
    """By place: `#1`, or `(base.toml) #1` in an included file. A replaced table's have gone with it."""
    kind_files: tuple[Path, ...]
    included: tuple[Path, ...]
    empty_includes: tuple[Path, ...]
    """The included files that bring nothing, as after a failed copy."""

    @property
    def host_files(self) -> list[Path]:
        """The files that it includes, and those that keys such as `same_as` name."""
        texts = _texts_in([check.kinds for check in self.checks])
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
        kinds = [kind for check in self.checks for kind in check.kinds]
        return set(_texts_in([kind for kind in kinds if not isinstance(kind, BundledKind)]))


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
    slots = slots_of(readers)
    checks = {slot: check for slot in slots if (check := _check_in(slot))}
    old_names = _name(checks, readers[-1])
    _refuse_missing_steps(checks)
    for reader in readers:
        reader.refuse_problems()
    tables = list(checks.values())
    if tables and all(check.is_action for check in tables):
        raise Refused(f"{own.shown}: holds only [[do]], which is no check: add what must then be true")
    waivers = _waivers_in_force(readers, checks, old_names)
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


def _check_in(slot: Slot) -> SpecCheck | None:
    """Return the check that runs in a place, or None when its table has problems."""
    check = slot.table.check()
    if check:
        check.id, check.tags = slot.original.labels.id or "", slot.tags
        check.replaces = slot.original.where if slot.replacements else ""
    return check


def _name(checks: dict[Slot, SpecCheck], own: SpecReader) -> dict[Slot, str]:
    """Give each check a unique name, and note each clash of names. Return those of the replaced tables.

    The spec's own tables are numbered first, so that an include does not rename them. A replaced table keeps
    its number, so that `replaces` renames no other.
    """
    uses: Counter[str] = Counter()

    def numbered(name: str) -> str:
        uses[name] += 1
        return f"{name} #{uses[name]}" if uses[name] > 1 else name

    old_names, unnamed = {}, []
    for slot in sorted(checks, key=lambda slot: slot.original.reader is not own):
        check = checks[slot]
        subject = slot.original.name() if slot.replacements else check.name
        name = numbered(subject)
        if slot.replacements:
            old_names[slot] = name
        if not check.kind.title and subject == check.name:
            check.name = name
        elif not check.kind.title:
            unnamed.append(check)
    for check in unnamed:
        check.name = numbered(check.name)
    named: dict[str, SpecCheck] = {}
    for slot in sorted(checks, key=lambda slot: slot.table.reader is not own):
        other = named.setdefault(checks[slot].name, checks[slot])
        if other is not checks[slot]:
            problem = f"another check is already called {other.name!r}: give it another title"
            slot.table.complain(f"{problem} than the one at {other.place}")
    for slot, check in checks.items():
        other = named.get(check.id, check)
        if other is not check:
            slot.table.complain(f"id: {check.id!r} already names the check at {other.place}")
    return old_names


def _refuse_missing_steps(checks: dict[Slot, SpecCheck]) -> None:
    """Note each `since = "step"` before the first table that acts."""
    for slot, check in checks.items():
        if needs_step(check):
            slot.table.complain('since = "step" needs an earlier table that acts, such as a [[do]]')
        if check.acts:
            return


def _waivers_in_force(
    readers: list[SpecReader], checks: dict[Slot, SpecCheck], old_names: dict[Slot, str]
) -> dict[str, WaiverTable]:
    """Return the waivers by place, but for those of a replaced table, and note on its replacement what went.

    What a waiver says of the old table must not excuse the new one.
    """
    own = readers[-1]

    def file_of(reader: SpecReader) -> str:
        return os.path.relpath(reader.path, own.path.parent)

    for slot, name in old_names.items():
        checks[slot].notes = (f"it replaces {name or checks[slot].id} of {file_of(slot.original.reader)}",)
    waivers = {}
    for reader in readers:
        replacements = {
            name: checks[slot]
            for slot in old_names
            if slot.is_unknown_to(reader)
            for name in (checks[slot].id, checks[slot].name, old_names[slot])
        }
        for number, table in enumerate(reader.waivers, 1):
            named = table.check or table.known_failure
            if named in replacements:
                note = f"waiver #{number} of {file_of(reader)} is for the replaced table, so it is void"
                replacements[named].notes += (note,)
            else:
                waivers[f"#{number}" if reader is own else f"({file_of(reader)}) #{number}"] = table
    return waivers


def _linked(tables: list[SpecCheck]) -> tuple[SpecCheck, ...]:
    """Return copies in which each knows its [[do]], and the tables that share its condition or open at it."""
    checks: list[SpecCheck] = []
    last_to_act = action = None
    firsts: dict[str, SpecCheck] = {}
    for table in tables:
        check = replace(table, last_to_act=last_to_act, watchers=[], alike=[], after=action)
        checks.append(check)
        if not check.is_read_only:
            firsts.clear()
        elif check.condition is not None:
            firsts.setdefault(repr(check.condition), check).alike.append(check)
        for step in candidates(check):
            step.watchers.append(check)
        last_to_act = check if check.acts else last_to_act
        action = check if check.is_action else action
    return tuple(checks)
