"""`--html`: gives pytest-html's page a banner for the verdict, and rows that agree with the record.

pytest-html makes a row as its test ends, and has no hook to change it. But the closing look can still fail,
a later round or subtest can fail the check, and a later test can type a secret. So once the record is closed,
a second reporter is given the corrected reports through pytest's hooks, and writes the page again.
"""

import sys
import warnings
from collections.abc import Generator, Iterator
from contextlib import nullcontext, suppress
from copy import copy
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import pytest

from adbgate._util.console import say
from adbgate._util.masking import Masks
from adbgate._util.refusal import Refused
from adbgate._util.text import as_text, visible
from adbgate.model.finding import Finding
from adbgate.model.record import CheckResult, Record
from adbgate.model.verdict import SEVERITY
from adbgate.reports.banner import page_named, undecided_banner, withdraw_page
from adbgate.reports.rows import Row, arrange
from adbgate.session.events import HtmlPage
from pytest_adbgate import fleet, guards, outcomes
from pytest_adbgate.record_copy import keys_of
from pytest_adbgate.verification import Verification

_UNDECIDED = "INCOMPLETE so far: "
"""Leads the title of a page that is written during the run. pytest-html gives such a page no summary."""
_CELLS = "adbgate_cells"
"""A report's row as it was first made. That stands, like the title and the summary: each may hold a time."""

Extras = list[dict[str, Any]]


@dataclass(frozen=True)
class _Phase:
    """A report, and its extras as the test gave them. pytest-html encodes those in place."""

    report: pytest.TestReport
    extras: Extras
    first_shown: Extras


def join(verification: Verification) -> None:
    """Follow a session that was given `--html`. pytest-html must be configured."""
    config = verification.config
    record = verification.copy_record()
    if not fleet.is_worker(config):
        page = PytestHtmlPage(verification, record.masks)
        verification.before_checks.append(page.open)
        record.readers.append(page.write_again)
        config.pluginmanager.register(page, "adbgate-html")


class PytestHtmlPage:
    """A pytest plugin. It changes nothing until the session turns out to be a verification."""

    def __init__(self, verification: Verification, masks: Masks) -> None:
        self._verification = verification
        self._masks = masks
        self._path = page_named(verification.config.option.htmlpath)
        self._reporter = _second_reporter(verification.config)
        self._session: pytest.Session | None = None
        self._titled: Any = None
        """What pytest-html gave to the hook for the title."""
        self._title = ""
        self._plain_header: list[str] = []
        self._header: list[str] = []
        """With the project's columns."""
        self._uncollected: list[pytest.CollectReport] = []
        self._running: dict[str, list[_Phase]] = {}
        self._ended: dict[str, list[_Phase]] = {}
        self._summaries: list[list[str]] = []

    def open(self) -> None:
        """Withdraw the older page, and ask for the verdict on this one. Raise Refused for a bad path."""
        withdraw_page(self._path)
        self._verification.emit(HtmlPage(str(self._path)))
        self._mark_title()

    def _mark_title(self) -> None:
        if self._titled and self._verification.begun:
            self._titled.title = _UNDECIDED + str(self._titled.title).removeprefix(_UNDECIDED)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Keep the report, and make its extras safe for the page."""
        options = self._verification.options
        if not (self._verification.begun and options):
            return
        extras = getattr(report, "extras", [])
        phase = _Phase(report, extras, _safe_extras(extras, self._masks))
        vars(report)["extras"] = [dict(extra) for extra in phase.first_shown]
        self._running.setdefault(report.nodeid, []).append(phase)
        if report.when == "teardown":
            earlier, phases = self._ended.get(report.nodeid, []), self._running.pop(report.nodeid)
            # Of a soak, the page shows each test's first worst round.
            rounds = max(earlier or phases, phases, key=_badness)
            self._ended[report.nodeid] = rounds if options.run.soaks else earlier + phases

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_html_report_title(self, report: Any) -> Generator[None, object, object]:
        results = yield
        self._titled = report
        self._mark_title()
        return results

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_html_results_summary(
        self, prefix: list[str], summary: list[str], postfix: list[str]
    ) -> Generator[None, object, object]:
        """Put the banner ahead of what the project adds."""
        results = yield
        if self._verification.begun and self._titled:
            self._title = self._title or str(self._titled.title).removeprefix(_UNDECIDED)
            self._titled.title = self._title
            self._summaries = self._summaries or [[undecided_banner(), *prefix], [*summary], [*postfix]]
            prefix[:], summary[:], postfix[:] = self._summaries
        return results

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_html_results_table_header(self, cells: list[str]) -> Generator[None, object, object]:
        self._plain_header, self._header = [*cells], cells
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_html_results_table_row(
        self, report: pytest.TestReport, cells: list[str]
    ) -> Generator[None, object, object]:
        """Escape the test's id, which pytest-html shows as markup. Keep the row that is made first."""
        if not self._verification.begun:
            return (yield)
        cells[:] = [cell.replace(f">{report.nodeid}", f">{escape(visible(report.nodeid))}") for cell in cells]
        under = dict(zip(self._plain_header, cells, strict=False))
        try:
            yield
        except Exception:
            if not _is_adbgates(report):
                raise
            cells[:] = [under.get(str(heading), "<td></td>") for heading in self._header]
        cells[:] = vars(report).setdefault(_CELLS, [*cells])
        return []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_html_results_table_html(self, report: pytest.TestReport) -> Generator[None, object, object]:
        with suppress(Exception) if _is_adbgates(report) else nullcontext():
            return (yield)
        return []

    def write_again(self, record: Record) -> None:
        """Have the page written with the record's outcomes and evidence, or else drop its rows."""
        if self._session is None:
            return
        try:
            with warnings.catch_warnings(action="ignore"):  # pytest has shown them.
                self._reporter.pytest_sessionstart(session=self._session)
                for failure in self._uncollected:
                    self._reporter.pytest_collectreport(report=failure)
                for report in self._reports_of(record):
                    self._reporter.pytest_runtest_logreport(report=report)
                self._reporter.pytest_sessionfinish(session=self._session)
        except Exception as error:
            why = self._masks.apply(guards.summarize(error))
            say(f"adbgate: {self._path} gets no table of tests, as writing it raised {why}", to=sys.stderr)
            with suppress(Refused):  # It shows again when the verdict is put there.
                withdraw_page(self._path)

    def _reports_of(self, record: Record) -> Iterator[pytest.TestReport]:
        """Yield the tests' reports, and then some for each result that no test has reported."""
        rows = {(row.check.device, row.check.id): row for row in arrange(record)[0]}
        unreported = dict(rows)
        for phases in self._ended.values():
            keys = [key for key in keys_of(phases[-1].report) if key in rows]
            yield from self._corrected(phases, [rows[key] for key in keys])
            for key in keys:
                unreported.pop(key, None)
        for row in unreported.values():
            nodeid = row.full_id if len(record.devices) > 1 else row.check.id
            yield from self._corrected(_phases_for(nodeid, row.check), [row])

    def _corrected(self, phases: list[_Phase], own: list[Row]) -> Iterator[pytest.TestReport]:
        """Yield copies of one test's reports, with its check's outcome and evidence, and with no secret."""
        worst = max((row.check for row in own), key=lambda check: SEVERITY[check.status], default=None)
        # pytest-html shows the extras itself.
        evidence = [("adbgate", replace(row, check=replace(row.check, extras=[])).log()) for row in own]
        for phase in phases:
            report, extras = copy(phase.report), _safe_extras(phase.extras, self._masks)
            guards.mask_report(report, self._masks)
            if worst and report.when == "call":
                outcomes.correct(report, Finding(worst.status, worst.cause, worst.message))
            if (report.outcome, extras) != (phase.report.outcome, phase.first_shown):
                vars(report).pop(_CELLS, None)
            report.sections = [*report.sections, *evidence]
            vars(report)["extras"] = extras
            yield report


def _second_reporter(config: pytest.Config) -> Any:
    """Return a new reporter of pytest-html's, to which pytest sends nothing."""
    from pytest_html.plugin import pytest_configure  # type: ignore[import-untyped]

    others = config.pluginmanager.get_plugins()
    pytest_configure(config)
    [reporter] = config.pluginmanager.get_plugins() - others
    return config.pluginmanager.unregister(reporter)


def _phases_for(nodeid: str, result: CheckResult) -> list[_Phase]:
    """Return reports from which pytest-html makes one row, once they are given the result's outcome."""
    place = nodeid.partition("::")[0], 0, nodeid
    call, teardown = (
        pytest.TestReport(nodeid, place, {}, "passed", None, when, adbgate_made_the_item=True)
        for when in ("call", "teardown")
    )
    call.duration = result.duration_ms / 1000
    return [_Phase(call, [], []), _Phase(teardown, [], [])]


def _is_adbgates(report: pytest.TestReport) -> bool:
    """Tell whether the report is of no test of the project's, so that its hooks may not expect it.

    A conftest's `pytest_runtest_makereport` is not called for a file outside its folder, but its hooks for
    pytest-html are. They then miss what it adds to each report.
    """
    return bool(getattr(report, "adbgate_made_the_item", False))


def _badness(phases: list[_Phase]) -> tuple[bool, bool]:
    return any(phase.report.failed for phase in phases), any(phase.report.skipped for phase in phases)


def _safe_extras(extras: Extras, masks: Masks) -> Extras:
    """Return copies with no secret. pytest-html shows a link's name and address as markup, so escape them."""
    copies = [dict(extra) for extra in extras]
    for extra in copies:
        kind = extra.get("format_type")
        if kind in ("text", "json", "url", "html"):
            extra["content"] = _masked(extra.get("content"), masks)
        extra["name"] = _masked(extra.get("name"), masks)
        if kind in ("text", "json", "url"):
            extra["name"] = escape(str(extra["name"]))
        if kind == "url":
            extra["content"] = escape(str(extra["content"]))
    return copies


def _masked(value: object, masks: Masks) -> object:
    """Mask each text in a JSON value."""
    if isinstance(value, str | bytes):
        return masks.apply(as_text(value))
    if isinstance(value, dict):
        return {_masked(key, masks): _masked(item, masks) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item, masks) for item in value]
    # A PIN that was typed may be kept as a number.
    if isinstance(value, int) and masks.apply(str(value)) != str(value):
        return masks.apply(str(value))
    return value
