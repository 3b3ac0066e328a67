"""Works out what the release page shows. The page carries it as JSON, which `adbgate summary` reads."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from adbgate.history.gate.attempts import Report
from adbgate.history.gate.demands import mixed_fingerprints
from adbgate.history.gate.outcome import GateOutcome
from adbgate.history.release.matrix import Matrix, Unplaced
from adbgate.history.release.policy import Cell
from adbgate.model.record import Result, Status
from adbgate.model.signatures import steady
from adbgate.model.tags import with_tags
from adbgate.model.verdict import decide
from adbgate.reports.device_grid import cause_key, group_by_cause
from adbgate.reports.folder import link_to
from adbgate.reports.wording import (
    expiry_in_words,
    first_few,
    result_label,
    waived_thing,
    waiver_state,
    weaknesses,
)

FORMAT_VERSION = 2
_UNKNOWN = "(unknown)"


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ReportRow(_Part):
    name: str
    link: str
    result: str
    """The run's own, such as PASS or PASS-FAKE."""
    started_at: str
    product: str
    suite: str
    devices: list[str]
    caveats: list[str]
    reasons: list[str]


class UnplacedRow(ReportRow):
    """A report that fits no cell."""

    blocks: str = ""
    """Why it blocks the release; empty if it does not."""
    status: Status = Status.SKIP
    """Of the blocker that it is."""

    @property
    def blocker_line(self) -> str:
        return f"{self.name} fits no cell, and blocks the release: {self.reasons[0]}"


class CellRow(_Part):
    product: str
    suite: str
    result: Result
    devices: int
    devices_needed: int
    builds: list[str]
    reasons: list[str]
    reports: list[ReportRow]

    @property
    def title(self) -> str:
        return f"{self.product}: {self.suite}"


class Place(_Part):
    """Where a blocker was seen."""

    cell: int
    """Its index."""
    report: str = ""
    link: str = ""
    device: str = ""


class Blocker(_Part):
    """One cause, and everywhere that it stands in the way."""

    status: Status
    line: str
    likely: list[str] = []
    places: list[Place] = []


class WaiverRow(_Part):
    id: str
    what: str
    reason: str
    expires: str
    days_left: int
    states: list[str] = []
    cells: list[int] = []

    @property
    def expiry(self) -> str:
        return expiry_in_words(self.expires, self.days_left)


class Overview(_Part):
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION
    name: str
    judged_at: str
    result: Result
    cells: list[CellRow] = []
    blockers: list[Blocker] = []
    waivers: list[WaiverRow] = []
    unplaced: list[UnplacedRow] = []

    @property
    def blocking(self) -> list[UnplacedRow]:
        """The reports that fit no cell, and block the release."""
        return [row for row in self.unplaced if row.blocks]

    @property
    def harmless(self) -> list[UnplacedRow]:
        """The reports that fit no cell, and do not change the verdict."""
        return [row for row in self.unplaced if not row.blocks]

    @property
    def headline(self) -> str:
        if not self.cells:
            return "The gate has given no verdict: it is still running, or it was refused or killed."
        passed = sum(cell.result is Result.PASS for cell in self.cells)
        ending = "Nothing failed, but this is not a pass." if self.result is Result.INCOMPLETE else ""
        others = (
            f"Reports outside them that block the release: {len(self.blocking)}. " if self.blocking else ""
        )
        return f"Cells that pass: {passed} of {len(self.cells)}. {others}{ending}".strip()


def overview_of(name: str, matrix: Matrix, now: datetime, folder: Path) -> Overview:
    """Return the overview of a judged matrix. Its links lead from `folder`."""
    outcomes = list(matrix.outcomes.values())
    rows = {report: _report_row(report, folder) for outcome in outcomes for report in outcome.fleet.reports}
    unplaced = [_unplaced_row(one, folder) for one in matrix.unplaced]
    return Overview(
        name=name,
        judged_at=now.isoformat(timespec="seconds"),
        result=matrix.verdict.result,
        cells=[_cell_row(cell, outcome, rows) for cell, outcome in matrix.outcomes.items()],
        blockers=_blockers(outcomes, rows),
        waivers=_waivers(outcomes, now.date()),
        unplaced=sorted(unplaced, key=lambda row: row.result != "FAIL"),
    )


def _report_row(report: Report, folder: Path) -> ReportRow:
    record, verdict = report.record, decide(report.record)
    return ReportRow(
        name=report.name,
        link=link_to(Path(report.name), folder),
        result=result_label(record, verdict.result),
        started_at=record.started_at,
        product=", ".join(sorted(record.products)) or _UNKNOWN,
        suite=with_tags(record.suite.name or _UNKNOWN, record.options.tags),
        devices=[device.name for device in record.devices],
        caveats=weaknesses(record),
        reasons=first_few(verdict.reasons, 3),
    )


def _unplaced_row(unplaced: Unplaced, folder: Path) -> UnplacedRow:
    row = _report_row(unplaced.report, folder)
    row.reasons = first_few(unplaced.verdict.reasons, 3)
    row.reasons += (f"an unreachable device answered later, in {one.name}" for one in unplaced.made_good_by)
    status = Status.FAIL if unplaced.verdict.result is Result.FAIL else Status.SKIP
    return UnplacedRow(**row.model_dump(), blocks=unplaced.blocks, status=status)


def _cell_row(cell: Cell, outcome: GateOutcome, rows: dict[Report, ReportRow]) -> CellRow:
    records = [report.record for report in outcome.fleet.reports]
    seen = ", ".join(sorted({product for record in records for product in record.products}))
    return CellRow(
        product=cell.demands.product or seen or _UNKNOWN,
        suite=cell.suite,
        result=outcome.verdict.result,
        devices=len(outcome.fleet.devices),
        devices_needed=cell.demands.devices,
        builds=sorted({device.fingerprint for record in records for device in record.devices} - {""}),
        reasons=first_few(outcome.verdict.reasons, 25),
        reports=[rows[report] for report in outcome.fleet.reports],
    )


def _blockers(outcomes: list[GateOutcome], rows: dict[Report, ReportRow]) -> list[Blocker]:
    """Return what blocks the release: failures first, and the most widespread first."""
    found: dict[object, Blocker] = {}
    for index, outcome in enumerate(outcomes):
        for key, blocker in _blockers_of(index, outcome, rows):
            known = found.setdefault(key, blocker)
            if known is not blocker:
                known.places += blocker.places
    return sorted(found.values(), key=lambda one: (one.status is not Status.FAIL, -len(one.places)))


def _blockers_of(
    cell: int, outcome: GateOutcome, rows: dict[Report, ReportRow]
) -> Iterator[tuple[object, Blocker]]:
    """Yield what blocks one cell, each with a key that is equal for blockers of one cause."""
    mixed = mixed_fingerprints(outcome.fleet)
    for why in outcome.unmet:
        # The gate has a line for each of several builds, and they are one cause.
        key = "mixed fingerprints" if why in mixed else why
        yield key, Blocker(status=Status.SKIP, line=why, places=[Place(cell=cell)])
    for judged in outcome.reports:
        place = Place(cell=cell, report=judged.report.name, link=rows[judged.report].link)
        for status, why in judged.faults:
            yield steady(why), Blocker(status=status, line=why, places=[place])
        for group in group_by_cause(judged.standing):
            first = group.checks[0]
            places = [place.model_copy(update={"device": device}) for device in group.places]
            yield (
                cause_key(first),
                Blocker(status=first.status, line=group.line, likely=first.diagnosis, places=places),
            )


def _waivers(outcomes: list[GateOutcome], today: date) -> list[WaiverRow]:
    """Return the waivers of all runs, the first to expire first."""
    found: dict[tuple[str, ...], WaiverRow] = {}
    for index, outcome in enumerate(outcomes):
        for record in (report.record for report in outcome.fleet.reports):
            for waiver in record.waivers:
                what, left = waived_thing(waiver), (date.fromisoformat(waiver.expires) - today).days
                new = WaiverRow(
                    id=waiver.id, what=what, reason=waiver.reason, expires=waiver.expires, days_left=left
                )
                row = found.setdefault((waiver.expires, waiver.id, what, waiver.reason), new)
                state = waiver_state(waiver, record.started_at, record.checks)
                row.states = list(dict.fromkeys([*row.states, state]))[:3]
                row.cells = list(dict.fromkeys([*row.cells, index]))
    return [found[key] for key in sorted(found)]
