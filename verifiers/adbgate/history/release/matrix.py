"""Sorts reports into a release's cells, gives each cell to the gate, and judges the reports that are left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field

from adbgate._util.text import some_of
from adbgate.history.gate.attempts import Attempt, Fleet, Report
from adbgate.history.gate.demands import mixed_chains
from adbgate.history.gate.outcome import GateOutcome, JudgedReport, judge, judge_report, outcome_of
from adbgate.history.release.policy import Cell
from adbgate.model.record import Record
from adbgate.model.verdict import (
    Verdict,
    blocks_a_release,
    can_be_made_good,
    decide_all,
    is_of_one_build,
    with_faults,
)


@dataclass(frozen=True)
class Unplaced:
    """A report that fits no cell."""

    report: Report
    verdict: Verdict
    """Without the devices that later runs made good."""
    blocks: str
    """Why it blocks the release; empty if it does not."""
    made_good_by: list[Report]


@dataclass(frozen=True)
class Matrix:
    """Each report that the gate was given is in a cell's outcome, or in `unplaced`."""

    outcomes: dict[Cell, GateOutcome]
    unplaced: list[Unplaced] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        cells = [outcome.verdict for outcome in self.outcomes.values()]
        return decide_all([*cells, *(one.verdict for one in self.unplaced if one.blocks)])


def judge_matrix(cells: Sequence[Cell], reports: Iterable[Report]) -> Matrix:
    """Judge each cell by its reports, and each other report by itself."""
    required = {cell.demands.product for cell in cells if cell.demands.product}
    everything, placed, unplaced = Fleet(reports, required), defaultdict(list), []
    for report in everything.reports:
        fitting = _cells_for(report, cells, everything)
        for cell in fitting:
            placed[cell].append(report)
        if not fitting:
            unplaced.append(_unplaced(report, everything, required))
    in_cells = Fleet(dict.fromkeys(report for own in placed.values() for report in own))
    fleets = {cell: Fleet(placed[cell]) for cell in cells}
    mixed = {product: list(_mixed_builds(product, fleets)) for product in required}
    outcomes = {}
    for cell, fleet in fleets.items():
        if fleet.reports:
            unmet = [*_shared_devices(cell, fleet, in_cells), *mixed[cell.demands.product or ""]]
            outcomes[cell] = judge(fleet, cell.demands, unmet, among=everything)
        else:
            why = f"{cell.demands.product} has no report of {cell.suite}"
            outcomes[cell] = outcome_of(fleet, [], [f"{why}; to fill the cell, run: {cell.command}"])
    return Matrix(outcomes, unplaced)


def _unplaced(report: Report, everything: Fleet, required: Set[str]) -> Unplaced:
    """Judge a report that fits no cell. It can prove nothing, so no demand is made of it."""
    judged = judge_report(report, everything, everything.disproved[report])
    verdict = with_faults([judged.verdict], judged.faults)
    blocks = _why_it_counts(judged, required) if blocks_a_release(judged.standing, verdict, required) else ""
    return Unplaced(report, verdict, blocks, list(dict.fromkeys(everything.made_good[report].values())))


def _why_it_counts(judged: JudgedReport, required: Set[str]) -> str:
    """Return why a report may be of the release, and what to do about it."""
    record = judged.standing
    products = sorted(record.products & required)
    if products:
        why = f"it is of {some_of(products)}, which the policy requires"
    else:
        why = "it does not show the product of each device, so it may be of one that the policy requires"
    if any(can_be_made_good(device, record) for device in record.devices):
        why += "; run its suite again on that device and product, and give the gate both reports"
    return f"{why}. Leave it out only if it is no part of this release"


def _mixed_builds(product: str, fleets: dict[Cell, Fleet]) -> Iterator[str]:
    """Yield why the cells of a product are not of one build."""
    builds: dict[str, set[str]] = defaultdict(set)
    chains: dict[str, list[Report]] = defaultdict(list)
    for cell, fleet in fleets.items():
        if cell.demands.product != product:
            continue
        own = [one for attempts in fleet.devices for one in attempts if one.device.product == product]
        builds[cell.suite] |= {one.device.fingerprint for one in own} - {""}
        # Within a cell, the gate compares the chains. Each feature has builds of its own.
        for report in (one.report for one in own[:1]):
            if cell.demands.chain and report.record.chain:
                chains[report.record.chain.feature].append(report)
    if not is_of_one_build(builds.values()):
        seen = [f"{suite} ran on {some_of(sorted(on), 1)}" for suite, on in builds.items() if on]
        yield f"no one build of {product} has run all its suites: {'; '.join(seen)}"
    for reports in chains.values():
        yield from mixed_chains(reports)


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
