"""`--html`: puts the verdict and each check's commands on pytest-html's page, through its hooks."""

from collections.abc import Generator
from contextlib import nullcontext, suppress
from html import escape
from typing import Any

import pytest

from adbgate._util.text import visible
from adbgate.model.finding import Finding
from adbgate.model.verdict import SEVERITY
from adbgate.reports import banner
from adbgate.reports.rows import arrange
from adbgate.session.events import HtmlPage
from pytest_adbgate import outcomes, private_api
from pytest_adbgate.page_masks import PageMasks
from pytest_adbgate.verification import Verification

_UNDECIDED = "INCOMPLETE so far: "
"""Leads the title of a page that is written during the run. pytest-html gives such a page no summary."""

_around = pytest.hookimpl(wrapper=True, tryfirst=True)
_Around = Generator[None, object, object]


class PytestHtmlPage:
    """A pytest plugin. It changes nothing until the session turns out to be a verification."""

    def __init__(self, verification: Verification) -> None:
        self._verification, self._record = verification, verification.copy_record()
        self._path = banner.page_named(verification.config.option.htmlpath)
        self._page: Any = None
        self._plain_header: list[str] = []
        self._header: list[str] = []
        self._running: dict[str, list[pytest.TestReport]] = {}
        self._in_earlier_rounds: dict[str, set[tuple[str | None, str]]] = {}
        """In a soak: by test, the phases and outcomes that have a row."""
        self._logs: list[str] = []
        """The evidence of the test whose rows are being made."""
        self._masks = PageMasks(self._path.parent)
        verification.channel.listeners.append(self._masks.note)
        verification.before_checks.append(self._open)

    def _open(self) -> None:
        banner.withdraw_page(self._path)
        self._verification.emit(HtmlPage(str(self._path)))
        self._mark_title()

    def _mark_title(self) -> None:
        if self._page and self._verification.begun:
            self._page.title = _UNDECIDED + str(self._page.title).removeprefix(_UNDECIDED)

    @_around
    def pytest_html_report_title(self, report: Any) -> _Around:
        results, self._page = (yield), report
        self._mark_title()
        return results

    @_around
    def pytest_html_results_table_header(self, cells: list[str]) -> _Around:
        self._plain_header, self._header = [*cells], cells
        return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> _Around:
        """Prepare a test's reports at its teardown, which is when pytest-html makes rows of them all."""
        options = self._verification.options
        if not (self._verification.begun and options):
            return (yield)
        self._running.setdefault(report.nodeid, []).append(report)
        if report.when != "teardown" or str(report.outcome) == "rerun":
            return (yield)
        phases = self._running.pop(report.nodeid)
        self._prepare(phases, getattr(report, "adbgate_results", []))
        yield
        self._logs = []
        # pytest-html goes over a test's earlier reports again in each round.
        for phase in phases if options.run.soaks else ():
            self._in_earlier_rounds.setdefault(phase.nodeid, set()).add((phase.when, phase.outcome))
            vars(phase)["extras"] = []
        return []

    def _prepare(self, phases: list[pytest.TestReport], keys: list[tuple[str, str]]) -> None:
        with self._record.lock:
            rows = arrange(self._record.collector.record_of(keys))[0]
        worst = max((row.check for row in rows), key=lambda check: SEVERITY[check.status], default=None)
        for phase in phases:
            if (
                worst
                and phase.when == "call"
                and phase.passed
                and not isinstance(phase, pytest.SubtestReport)
            ):
                outcomes.correct(phase, Finding(worst.status, worst.cause, worst.message))
            given = [] if phase.nodeid in self._in_earlier_rounds else getattr(phase, "extras", [])
            vars(phase)["extras"] = [*map(self._masks.safe_copy, given)]
        self._logs = [escape(f"{' adbgate ':-^80}\n{row.log()}") for row in rows]

    @_around
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> _Around:
        """Show the test's id as text, and give no row to a subtest, or to a soak's repeat.

        A conftest's `pytest_runtest_makereport` never sees a bundled check, so its hook may raise for one.
        """
        if not self._verification.begun:
            return (yield)
        cells[:] = [cell.replace(f">{report.nodeid}", f">{escape(visible(report.nodeid))}") for cell in cells]
        under = dict(zip(self._plain_header, cells, strict=False))
        try:
            yield
        except Exception:
            if not getattr(report, "adbgate_made_the_item", False):
                raise
            cells[:] = [under.get(str(heading), "<td></td>") for heading in self._header]
        is_repeated = (report.when, report.outcome) in self._in_earlier_rounds.get(report.nodeid, ())
        if is_repeated or isinstance(report, pytest.SubtestReport):
            cells.clear()
        return []

    @_around
    def pytest_html_results_table_html(self, report: pytest.TestReport, data: list[str]) -> _Around:
        with suppress(Exception) if getattr(report, "adbgate_made_the_item", False) else nullcontext():
            yield
        data[:] = [*map(self._masks.in_markup, data), *self._logs]
        return []

    @_around
    def pytest_html_results_summary(self, prefix: list[str], session: pytest.Session) -> _Around:
        """Take the closing look, and put the verdict ahead of what the project adds."""
        if not self._verification.begun:
            return (yield)
        record = None
        if session.exitstatus != pytest.ExitCode.USAGE_ERROR:
            self._verification.end_checks()
            record = self._record.ending_with(session.exitstatus)
        self._page.title = str(self._page.title).removeprefix(_UNDECIDED)
        results = yield
        prefix.insert(0, banner.pending(record))
        # A test may have typed what an earlier one had shown.
        if self._masks:
            private_api.edit_rows(self._page, self._masks.in_markup, self._masks.mask_links)
        return results
