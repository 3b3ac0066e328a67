"""Sorts reports into a release's cells, and gives each cell to the gate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from adbgate.history.gate.attempts import Attempt, Fleet, Report
from adbgate.history.gate.outcome import GateOutcome, judge, outcome_of
from adbgate.history.release.policy import Cell
from adbgate.model.record import Record
from adbgate.model.verdict import Verdict, decide_all


@dataclass(frozen=True)
class Matrix:
    outcomes: dict[Cell, GateOutcome]
    unplaced: list[Report]
    """Those that fit no cell. They are shown, and decide nothing."""

    @property
    def verdict(self) -> Verdict:
        return decide_all([outcome.verdict for outcome in self.outcomes.values()])


def judge_matrix(cells: Sequence[Cell], reports: Iterable[Report]) -> Matrix:
    everything, placed, unplaced = Fleet(reports), defaultdict(list), []
    for report in everything.reports:
        fitting = _cells_for(report, cells, everything)
        for cell in fitting:
            placed[cell].append(report)
        if not fitting:
            unplaced.append(report)
    in_cells = Fleet(dict.fromkeys(report for own in placed.values() for report in own))
    outcomes = {}
    for cell in cells:
        fleet = Fleet(placed[cell])
        if fleet.reports:
            outcomes[cell] = judge(fleet, cell.demands, list(_shared_devices(cell, fleet, in_cells)))
        else:
            why = f"{cell.demands.product} has no report of {cell.suite}"
            outcomes[cell] = outcome_of(fleet, [], [f"{why}; to fill the cell, run: {cell.command}"])
    return Matrix(outcomes, unplaced)


def _cells_for(report: Report, cells: Sequence[Cell], everything: Fleet) -> list[Cell]:
    """Return the cells of a report's products and suite.

    A report that is wrong for its cell still goes there, so that the gate can say what is wrong.
    """
    record = report.record
    devices = [device for device in record.devices if device.answered]
    # A device that never answered has no product. It is known by the run in which it did.
    for name, later in everything.made_good[report].items():
        devices += [one for one in later.record.devices if name in (one.name, *one.aliases)]
    products, builds = {one.product for one in devices}, {one.fingerprint for one in devices}
    fitting = [cell for cell in cells if cell.demands.product in products and _is_its_suite(cell, record)]
    for product in products:
        rivals = [cell for cell in fitting if cell.demands.product == product]
        # Two suites may have one name, and one product may have several builds.
        best = [cell for cell in rivals if not any(cell.demands.suite(record).differences(record))] or rivals
        best = [cell for cell in best if cell.demands.fingerprint in (None, *builds)] or best
        fitting = [cell for cell in fitting if cell in best or cell not in rivals]
    return fitting


def _is_its_suite(cell: Cell, record: Record) -> bool:
    """Tell whether a run is of the cell's suite and tags, even if a file has changed since."""
    return record.options.tags == cell.tags and cell.demands.suite(record).is_suite_of(record)


def _shared_devices(cell: Cell, fleet: Fleet, in_cells: Fleet) -> Iterator[str]:
    """Yield why a cell has too few devices, when those that also stand for another product do not count."""
    own = [attempt for attempts in fleet.devices for attempt in attempts]
    boots = {boot for attempt in own for boot in attempt.device.boot_ids}
    for boot, why in in_cells.contradicted_boots.items():
        if boot in boots and boot not in fleet.contradicted_boots:
            yield f"boot id {boot} {why}"
    reports = set(fleet.reports)
    shared = [
        (next(one for one in attempts if one.report in reports), other)
        for attempts in in_cells.devices
        if any(one.report in reports for one in attempts)
        if (other := _as_another_product(cell, attempts, boots))
    ]
    if len(fleet.devices) - len(shared) < cell.demands.devices:
        for here, there in shared:
            remedy = "" if boots & set(there.device.boot_ids) else '; accept = ["reflashed"] allows that'
            yield (
                f"{here.device.name} also stands for {there.device.product}, in {there.report.name},"
                f" and one device cannot fill two products' cells{remedy}"
            )


def _as_another_product(cell: Cell, attempts: list[Attempt], boots: set[str]) -> Attempt | None:
    """Return an attempt in which this device stood for another product, unless the cell accepts that."""
    others = [one for one in attempts if one.device.product != cell.demands.product]
    if "reflashed" in cell.demands.accept:
        others = [one for one in others if boots & set(one.device.boot_ids)]
    return next(iter(others), None)
