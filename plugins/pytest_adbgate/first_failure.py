"""Keeps pytest from reporting a pass for a check that has failed: in a rerun, or by a swallowed timeout.

Other plugins, such as allure-pytest, believe only an error that a phase has raised.
"""

from dataclasses import replace

import pytest

from adbgate.model.finding import Finding
from adbgate.model.record import CheckResult, Status
from adbgate.session.events import Emit, Subresult


class FirstFailure:
    """One item's first failed result, which stands through every attempt."""

    def __init__(self, item: pytest.Item, emit: Emit) -> None:
        self._item = item
        self._emit = emit
        self._result: CheckResult | None = None
        self._unreported: CheckResult | None = None
        """The same, until pytest has reported a failure in this attempt."""
        self._is_rerun = False

    def add(self, result: CheckResult) -> None:
        """Keep the result, if it is the first to fail."""
        if result.status is Status.FAIL and self._result is None:
            self._result = self._unreported = result

    def begin_attempt(self) -> None:
        """Note that the item is set up, perhaps once more."""
        self._unreported, self._is_rerun = self._result, self._result is not None

    def note(self, report: pytest.TestReport) -> None:
        """Note what pytest has made of a phase or a subtest."""
        if report.failed or hasattr(report, "wasxfail"):
            self._unreported = None

    def to_raise(self) -> Finding | None:
        """Return the failure if pytest takes this attempt for a pass so far."""
        result = self._unreported
        if result is None:
            return None
        if not self._is_rerun:
            return Finding(Status.FAIL, result.cause, result.message)
        stands = "passed, but the first failure stands"
        self._emit(Subresult("a rerun", replace(result, status=Status.PASS, message=stands)))
        if hasattr(self._item, "execution_count"):  # Or pytest-rerunfailures would go on trying.
            self._item.add_marker(pytest.mark.flaky(condition=False), append=False)
        return Finding(Status.FAIL, result.cause, f"a rerun {stands}: {result.message}")
