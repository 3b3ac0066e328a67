"""Checks by devices. A device is a row, because a fleet grows further than a suite does."""

from dataclasses import dataclass

from adbgate.model.record import DeviceRecord, Record, Status
from adbgate.model.verdict import waiver_of

_WORST_FIRST = ("FAIL", "none", "SKIP", "waived", "N/A", "PASS")


@dataclass(frozen=True)
class Cell:
    word: str
    place: int | None = None
    """Of its check in the record."""


@dataclass(frozen=True)
class Line:
    device: DeviceRecord
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    subjects: list[str]
    troubled: list[Line]
    clean: list[Line]


def lay_out(record: Record) -> Grid:
    """Faults of the run on a device share a last column."""
    required = dict.fromkeys(record.suite.required)
    subjects: dict[str | None, str] = {}
    cells: dict[tuple[str, str | None], Cell] = {}
    for place, check in enumerate(record.checks):
        if not check.device:
            continue
        column = check.id if check.id in required else None
        subjects.setdefault(column, "the run" if column is None else check.subject or check.id)
        cell = Cell("waived" if waiver_of(check, record) else check.status.value, place)
        earlier = cells.get((check.device, column), cell)
        cells[check.device, column] = min(earlier, cell, key=_rank)
    columns = [*required, *([None] if None in subjects else [])]
    lines = [
        Line(device, [cells.get((device.name, c), Cell("" if c is None else "none")) for c in columns])
        for device in record.devices
    ]
    troubled: list[Line] = []
    clean: list[Line] = []
    for line in lines:
        open_ended = not line.device.closing_boot_id
        bad = any(cell.word in (Status.FAIL, Status.SKIP, "none") for cell in line.cells)
        (troubled if bad or open_ended else clean).append(line)
    troubled.sort(key=lambda line: min(map(_rank, line.cells), default=0))
    return Grid([subjects.get(column, column or "") for column in columns], troubled, clean)


def _rank(cell: Cell) -> int:
    return _WORST_FIRST.index(cell.word or "PASS")
