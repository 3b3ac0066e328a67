"""Works out which table stands in each place of a spec, once `replaces` has been followed."""

from dataclasses import dataclass, field

from adbgate._util import tomlfile
from adbgate.spec.reader import SpecReader, Written


@dataclass(eq=False)
class Slot:
    """A place in a spec's order: the table that is written there, and those that replace it."""

    original: Written
    replacements: list[Written] = field(default_factory=list)
    """Each comes after those of the files that it includes."""

    @property
    def table(self) -> Written:
        """The one that runs."""
        return self.replacements[-1] if self.replacements else self.original

    @property
    def replaced(self) -> list[Written]:
        return [self.original, *self.replacements][:-1]

    @property
    def tags(self) -> frozenset[str]:
        """The tags that were given last. If they went with the old table, `--tags` would lose the check."""
        labels = [table.labels for table in (self.original, *self.replacements)]
        given = [each.tags for each in labels if "tags" in each.model_fields_set]
        return frozenset(given[-1] if given else ())

    def is_unknown_to(self, reader: SpecReader) -> bool:
        """Return whether a file goes with a table that was replaced here, and not with its replacement."""
        if reader.has(self.table.reader):
            return False
        return any(reader.has(old.reader) or old.reader.has(reader) for old in self.replaced)


def slots_of(readers: list[SpecReader]) -> list[Slot]:
    """Return the places of a spec in order, and note each id that is repeated, unknown or contested."""
    slots: list[Slot] = []
    by_id: dict[str, Slot] = {}
    for reader in readers:
        for table in reader.tables:
            if table.labels.replaces:
                continue
            slots.append(Slot(table))
            first = by_id.setdefault(table.labels.id, slots[-1]) if table.labels.id else slots[-1]
            if first is not slots[-1]:
                table.complain(f"id: {table.labels.id!r} already names the check at {first.original.where}")
                if reader.includes(first.original.reader):
                    table.complain(f'to take its place, write `replaces = "{table.labels.id}"` instead')
    for table in (table for reader in readers for table in reader.tables):
        wanted = table.labels.replaces
        if wanted:
            objection = _objection(table, wanted, by_id)
            if objection:
                table.complain(f"replaces: {objection}")
            else:
                by_id[wanted].replacements.append(table)
    for wanted, slot in by_id.items():
        last = slot.table
        for rival in (old for old in slot.replaced if not last.reader.includes(old.reader)):
            advice = "take out one, or replace it once more in a file that includes both"
            last.complain(f"replaces: {rival.where} replaces {wanted!r} too: {advice}")
    return slots


def _objection(table: Written, wanted: str, by_id: dict[str, Slot]) -> str:
    """Return why a table cannot replace the one with this id, or ""."""
    reader, slot = table.reader, by_id.get(wanted)
    if slot is None:
        ids = [name for name, each in by_id.items() if reader.includes(each.original.reader)]
        if ids:
            return f"{wanted!r} is an {tomlfile.unknown(wanted, ids, 'id')}"
        if reader.heading.include:
            return f'no included table has an id: write `id = "{wanted}"` in the one to replace'
        return (
            f"this file includes no other: name the one that holds {wanted!r} in `include`, above the tables"
        )
    if slot.original.reader is reader:
        return f"{wanted!r} is in this same file, at {slot.original.where}: change that table instead"
    if not reader.includes(slot.original.reader):
        return (
            f"{wanted!r} is at {slot.original.where}, which this file does not include: add it to `include`"
        )
    if slot.table.reader is reader:
        return f"{slot.table.where} replaces {wanted!r} already: take out one"
    return ""
