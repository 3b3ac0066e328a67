"""Prints a policy's outcome: each cell's reports, those that fit no cell, then the matrix."""

from collections.abc import Iterator

from adbgate._util.console import safe_lines
from adbgate.history.gate.gate_lines import account
from adbgate.history.release.matrix import Matrix
from adbgate.history.release.overview import Overview


def render(matrix: Matrix, overview: Overview) -> str:
    """Return the whole output of `adbgate gate --policy`, which ends in the verdict."""
    return safe_lines([*_lines(matrix, overview), matrix.verdict.summary, matrix.verdict.last_line], cut=True)


def _lines(matrix: Matrix, overview: Overview) -> Iterator[str]:
    for cell, outcome in zip(overview.cells, matrix.outcomes.values(), strict=True):
        yield from (f"cell: {cell.title}", *account(outcome), "")
    for report in overview.unplaced:
        yield f"fits no cell: {report.name} is {report.result}, for {report.suite} on {report.product}"
        yield from (f"      | {reason}" for reason in report.reasons)
    for cell in overview.cells:
        devices = f"devices: {cell.devices}, needed: {cell.devices_needed}"
        yield f"matrix: {cell.result:<10} {cell.title}; {devices}"
