"""Tells the collector which subtest each of a check's results is of."""

from dataclasses import replace

import pytest

from adbgate.model.finding import Finding
from adbgate.model.record import CheckResult, Status
from adbgate.session.events import Emit, Subresult


class Subtests:
    """Holds the results of pytest's latest report, which gets its subtest's name only after it is made."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._has_any = False
        self._latest: list[CheckResult] = []
        self._finding: Finding | None = None
        """The latest report's own, before it was weighed."""
        self._sent: set[tuple[str, str]] = set()
        """The device and the message of each result so far."""

    def add(self, result: CheckResult) -> None:
        """Hold a result until it is known what it is of."""
        if result.status is not Status.PASS:
            self._latest.append(result)

    def begin_report(self, finding: Finding | None) -> None:
        """Note that a phase or a subtest has ended with `finding`, which is yet to be weighed."""
        self.send()
        self._finding = finding

    def name(self, report: pytest.SubtestReport) -> None:
        """Send the results that are held as this subtest's."""
        self._has_any = True
        label = report.head_line.removeprefix(report.location[2]).removesuffix(" (<subtest>)")
        self.send(f"subtest{label}")

    def send(self, name: str = "") -> None:
        """Send the results that are held, by default as those of the test itself."""
        own = self._finding
        for result in self._latest if self._has_any else ():
            # After a failed query, every later finding is weighed into that one's words.
            is_repeat = (result.device, result.message) in self._sent
            if is_repeat and own and own.message != result.message and result.status is Status.FAIL:
                result = replace(result, message=own.message, expected="", seen="", repeat="")
            elif is_repeat and not name:
                continue
            self._sent.add((result.device, result.message))
            self._emit(Subresult(name, result))
        self._latest, self._finding = [], None
