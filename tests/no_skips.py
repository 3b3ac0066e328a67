"""With ADBGATE_TESTS_NO_SKIP=1 a skipped test or module fails, so a missing program cannot thin out CI."""

import os
from collections.abc import Generator

import pytest

# Read once, as a test may change the environment before its report is made.
_FORBIDDEN = os.environ.get("ADBGATE_TESTS_NO_SKIP") == "1"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    _fail_if_skipped(report)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    _fail_if_skipped(report)
    return report


def _fail_if_skipped(report: pytest.TestReport | pytest.CollectReport) -> None:
    # pytest also files an expected failure under "skipped".
    if _FORBIDDEN and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
        report.outcome = "failed"
        report.longrepr = f"ADBGATE_TESTS_NO_SKIP=1 forbids skips. {reason}"
