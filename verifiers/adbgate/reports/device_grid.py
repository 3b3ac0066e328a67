"""Arranges the results of a run on several devices: checks by device, and failures by cause."""

from dataclasses import dataclass, field
from typing import NamedTuple

from adbgate._util.text import counted
from adbgate.model.cause import LAB_CAUSES, NOT_RUN_CAUSES
from adbgate.model.record import CheckResult, DeviceRecord, Record, Status
from adbgate.model.signatures import steady
from adbgate.model.verdict import blocks_a_pass, waiver_of
from adbgate.reports.rows import roots_of

_WORST_FIRST = ("FAIL", "none", "SKIP", "KNOWN", "waived", "N/A", "PASS", "")


class GridCell(NamedTuple):
    word: str
    place: int | None = None
    """Of its check in the record."""

    @property
    def rank(self) -> int:
        return _WORST_FIRST.index(self.word)


class DeviceRow(NamedTuple):
    device: DeviceRecord
    cells: list[GridCell]

    @property
    def worst(self) -> int:
        return min((cell.rank for cell in self.cells), default=0)

    @property
    def troubled(self) -> bool:
        return self.worst <= _WORST_FIRST.index("SKIP") or not self.device.closing_boot_id


def checks_by_device(record: Record) -> tuple[list[str], list[DeviceRow]]:
    """Return the columns' titles, and the rows, worst first. Faults of the run share a last column."""
    required = dict.fromkeys(record.suite.required)
    subjects: dict[str, str] = {}
    cells: dict[tuple[str, str], GridCell] = {}
    for place, result in enumerate(record.checks):
        if result.device:
            column = result.id if result.id in required else ""
            subjects.setdefault(column, (result.subject or result.id) if column else "the run")
            is_waived = result.status is Status.SKIP and waiver_of(result, record)
            cell = GridCell("waived" if is_waived else result.status.value, place)
            if cell.rank < cells.setdefault((result.device, column), cell).rank:
                cells[result.device, column] = cell
    columns = [*required, ""] if "" in subjects else [*required]
    rows = [
        DeviceRow(device, [cells.get((device.name, c), GridCell("none" if c else "")) for c in columns])
        for device in record.devices
    ]
    rows.sort(key=lambda row: row.worst if row.troubled else len(_WORST_FIRST))
    return [subjects.get(column, column) for column in columns], rows


@dataclass
class Group:
    """A failure or a skip, said once however many devices share it."""

    checks: list[CheckResult] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)
    """For each device, the place in the record of its first check here."""
    followers: int = 0

    @property
    def line(self) -> str:
        """The first device's words."""
        first, others = self.checks[0], len({result.subject for result in self.checks}) - 1
        more = f" (and {counted(others, 'more check')})" if others else ""
        return f"{first.subject}{more} {first.message}".strip()

    @property
    def alike_only(self) -> bool:
        return len({result.message for result in self.checks}) > 1

    @property
    def reason(self) -> str:
        device, *others = self.places
        text = f"{self.line} [{device}]" if device else self.line
        if others:
            how = "alike" if self.alike_only else "the same"
            text += f", and {how} on {counted(len(others), 'more device')}"
        return f"{text}; {self.followers} more with the same cause" if self.followers else text


def group_by_cause(record: Record) -> list[Group]:
    """Group what blocks a pass by its cause: failures before skips, and the most widespread first."""
    roots = roots_of(record)
    groups: dict[object, Group] = {}
    for place, result in enumerate(record.checks):
        if not blocks_a_pass(result, record):
            continue
        root = roots.get((result.device, result.id))
        if root and root.status is result.status and not root.same_cause_as:
            groups.setdefault(cause_key(root), Group()).followers += 1
        else:
            group = groups.setdefault(cause_key(result), Group())
            group.checks.append(result)
            group.places.setdefault(result.device, place)
    found = [group for group in groups.values() if group.checks]
    return sorted(found, key=lambda group: (group.checks[0].status is not Status.FAIL, -len(group.places)))


def cause_key(result: CheckResult) -> object:
    """Return a key that is equal for failures that have one cause."""
    what = frozenset(result.crashes + result.denials) or steady(result.message.replace(result.device, ""))
    # A lost device fails every check, for one reason.
    whole_device = result.cause in LAB_CAUSES or result.cause in NOT_RUN_CAUSES
    return result.status, result.cause, "" if whole_device else result.subject, what, bool(result.device)
