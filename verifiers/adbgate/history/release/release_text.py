"""Puts a release into text: for the gate's terminal, and in Markdown for a CI job's summary."""

from collections.abc import Iterator

from adbgate._util.console import safe_lines
from adbgate.history.gate.gate_lines import account
from adbgate.history.release.matrix import Matrix
from adbgate.history.release.overview import Blocker, Overview
from adbgate.reports.markdown import code, section
from adbgate.reports.wording import first_few

MOST_CELLS = 200


def render_release(overview: Overview) -> str:
    blocks = [f"## adbgate: {overview.result}", f"Release {code(overview.name)}. {overview.headline}"]
    cells = sorted(overview.cells, key=lambda cell: cell.result == "PASS")
    rows = [
        f"| **{cell.result}** | {_in_table(cell.product)} | {_in_table(cell.suite)} "
        f"| {cell.devices} ({cell.devices_needed} needed) |"
        for cell in cells
    ]
    if rows:
        header = ["| Result | Product | Suite | Devices |", "|---|---|---|---|"]
        blocks.append("\n".join([*header, *first_few(rows, MOST_CELLS, " on the page")]))
    blocks += section("What blocks the release", [_blocker(one, overview) for one in overview.blockers])
    blocks += section(
        "Waivers and known failures",
        [f"{code(one.what)}, until {code(one.expiry)}: {code(one.reason)}" for one in overview.waivers],
    )
    blocks += section(
        "Reports that fit no cell",
        [" ".join(map(code, [one.result, one.name, *one.reasons[:1]])) for one in overview.unplaced],
    )
    return "\n\n".join(blocks) + "\n"


def _in_table(text: str) -> str:
    """Return text as a code span for a table, where a bar would end the cell even inside the span."""
    return code(text.replace("|", "\\x7c"))


def _blocker(blocker: Blocker, overview: Overview) -> str:
    cells = {place.cell for place in blocker.places}
    titles = [code(cell.title) for index, cell in enumerate(overview.cells) if index in cells]
    likely = "".join(f"\n  - likely: {code(line)}" for line in blocker.likely[:2])
    return f"**{blocker.status}** {code(blocker.line)}\n  - in {', '.join(first_few(titles, 5))}{likely}"


def render_matrix(matrix: Matrix, overview: Overview) -> str:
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
