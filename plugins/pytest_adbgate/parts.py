"""Follows a test that ends more than once: in each subtest, and in each rerun."""

from dataclasses import replace

import pytest

from adbgate.model.finding import Finding
from adbgate.model.record import CheckResult, Status
from adbgate.session.events import Emit, Event, Part


class Parts:
    """Passes one item's events on, and tells the collector which part of the test each result is of."""

    def __init__(self, item: pytest.Item, emit: Emit) -> None:
        self._item = item
        self._emit = emit
        self._latest: list[CheckResult] = []
        """The results that pytest's latest report has led to."""
        self._own_words = ""
        self._has_subtests = False
        self._failure: CheckResult | None = None
        self._is_from_earlier_attempt = False
        self._pytest_knows = False

    def emit(self, event: Event) -> None:
        if isinstance(event, CheckResult) and event.status is not Status.PASS:
            self._latest.append(event)
            if event.status is Status.FAIL:
                self._failure = self._failure or event
        self._emit(event)

    def begin_attempt(self) -> None:
        self._is_from_earlier_attempt, self._pytest_knows = self._failure is not None, False

    def begin_report(self, finding: Finding | None, *, has_failed_query: bool) -> None:
        """Note that a phase or a subtest has ended with `finding`, which is yet to be weighed."""
        self._name_latest("")
        # After one failed query, every later finding is weighed into that one's words.
        self._own_words = finding.message if finding and self._failure and has_failed_query else ""

    def end_report(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._name_latest("")
        self._pytest_knows |= report.failed or bool(self._failure and hasattr(report, "wasxfail"))

    def name_subtest(self, report: pytest.SubtestReport) -> None:
        """Name the latest results. pytest gives a report its subtest's name only after it is made."""
        self._has_subtests = True
        label = report.head_line.removeprefix(report.location[2]).removesuffix(" (<subtest>)")
        self._name_latest(f"subtest{label}")

    def failure_unknown_to_pytest(self) -> Finding | None:
        """Return the check's failure if this attempt is green so far, as after a swallowed timeout.

        Other plugins, such as allure-pytest, believe only an error that a phase has raised.
        """
        if self._failure is None or self._pytest_knows:
            return None
        message = self._failure.message
        if self._is_from_earlier_attempt:
            stands = "passed, but the first failure stands"
            self._emit(Part("a rerun", replace(self._failure, status=Status.PASS, message=stands)))
            message = f"a rerun {stands}: {message}"
            if hasattr(self._item, "execution_count"):  # Or pytest-rerunfailures would go on trying.
                self._item.add_marker(pytest.mark.flaky(condition=False), append=False)
        return Finding(Status.FAIL, self._failure.cause, message)

    def _name_latest(self, name: str) -> None:
        for result in self._latest if self._has_subtests else ():
            if self._own_words and result.status is Status.FAIL:
                result = replace(result, message=self._own_words, expected="", seen="", repeat="")
            self._emit(Part(name, result))
        self._latest, self._own_words = [], ""
