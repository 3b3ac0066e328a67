"""Reads pytest's outcomes strictly: only a plain pass is a pass."""

import re
import unittest
from dataclasses import replace
from pathlib import Path

import pytest

from adbgate._util.text import shorten, visible
from adbgate.model.cause import Cause
from adbgate.model.errors import ActionFailed
from adbgate.model.faults import Fault, fault_in
from adbgate.model.finding import Finding, skipped
from adbgate.model.record import CheckResult, Status
from adbgate.model.run_fault import run_fault
from adbgate.session.check_run import CHECK_ERRORS, finding_of
from pytest_adbgate import private_api
from pytest_adbgate.guards import summarize

KEPT_LINES = 200

_PLUMBING = ("_pytest", "pluggy", "pytest_adbgate", "unittest")
_IMPORT_FRAME = re.compile(r"^.*(/_pytest/|\bimportlib[./]|/ast\.py).*:\d+: in .*\n( .*\n)*", re.MULTILINE)


def of_report(
    item: pytest.Item, report: pytest.TestReport, excinfo: pytest.ExceptionInfo[BaseException] | None
) -> Finding | None:
    """Return a phase's finding, or None if it passed.

    The exception comes first: a hook or a mark can rewrite a report.
    """
    if excinfo is not None:
        is_doctest = isinstance(item, pytest.DoctestItem)
        return (is_doctest and _of_doctest(excinfo.value, report)) or _of_exception(report, excinfo)
    if hasattr(report, "wasxfail") or (report.failed and private_api.is_strict_xfail(item)):
        return skipped("passed, but is marked xfail", cause=Cause.SKIPPED)
    if report.skipped:
        return skipped("skipped", cause=Cause.SKIPPED)
    if not report.passed:
        return Finding(
            Status.FAIL,
            Cause.MISMATCH,
            "failed",
            details=tuple(report.longreprtext.splitlines()),
            faults=(Fault("failed"),),
        )
    return None


def correct(report: pytest.TestReport, finding: Finding | None) -> None:
    """Make pytest's outcome the check's, so that -x and the summary are right."""
    if finding is None or finding.status is Status.PASS:
        return
    if finding.status is Status.KNOWN:
        report.outcome, report.wasxfail = "skipped", visible(finding.message)
    if report.skipped or hasattr(report, "wasxfail"):
        return
    if finding.status is not Status.FAIL:
        report.outcome = "skipped"
        report.longrepr = report.location[0], report.location[1] or 0, visible(finding.message)
    elif report.passed:
        report.outcome, report.longrepr = "failed", visible(finding.message)


def lead(report: pytest.TestReport) -> str:
    """Return the words with which the message of a failed phase starts."""
    return "failed: " if report.when == "call" else f"failed in {report.when}: "


def _of_exception(report: pytest.TestReport, excinfo: pytest.ExceptionInfo[BaseException]) -> Finding:
    error = excinfo.value
    if isinstance(error, ActionFailed):
        return replace(finding_of(error), details=tuple(_where_and_why(excinfo)[-KEPT_LINES:]))
    if isinstance(error, CHECK_ERRORS):
        return finding_of(error)
    if isinstance(error, pytest.skip.Exception | unittest.SkipTest):
        return skipped(f"skipped: {error}".removesuffix(": "), cause=Cause.SKIPPED)
    if isinstance(error, pytest.xfail.Exception):
        return skipped(f"is expected to fail: {error}".removesuffix(": "), cause=Cause.SKIPPED)
    asserted = isinstance(error, AssertionError | pytest.fail.Exception)
    headline = shorten(_headline(error))
    message = lead(report) + headline
    details = (*_where_and_why(excinfo)[-KEPT_LINES:], *_captured(report)[-KEPT_LINES:])
    cause = Cause.MISMATCH if asserted else Cause.TEST_ERROR
    return Finding(Status.FAIL, cause, message, details=details, faults=(Fault(message, (headline,)),))


def of_collection(name: str, report: pytest.CollectReport) -> CheckResult:
    """Return the result of a file or folder that failed, or was skipped, as a whole."""
    if not report.failed:
        why = report.longrepr[2] if isinstance(report.longrepr, tuple) else "skipped"
        return run_fault(name, f"was not collected: {why.removeprefix('Skipped: ')}", Cause.NOT_COLLECTED)
    lines = _IMPORT_FRAME.sub("", report.longreprtext).splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    named = [line for line in errors if re.match(r"[\w.]+(Error|Exception)\b", line)]
    why = next(iter(named[-1:] + errors + lines), "pytest gave no reason")
    return run_fault(
        name, f"cannot be collected: {why}", Cause.TEST_ERROR, tuple(lines if lines != [why] else ())
    )


def _headline(error: BaseException) -> str:
    if isinstance(error, pytest.FixtureLookupError):
        return error.formatrepr().errorstring.partition("\n")[0]
    return summarize(error).removeprefix("AssertionError: ").removeprefix("Failed: ")


def _where_and_why(excinfo: pytest.ExceptionInfo[BaseException]) -> list[str]:
    if isinstance(excinfo.value, pytest.FixtureLookupError):
        return []
    frames = excinfo.traceback.filter(excinfo).filter(lambda entry: not is_plumbing(Path(entry.path)))
    if not frames:
        return str(excinfo.value).splitlines()
    return str(excinfo.getrepr(style="short", tbfilter=lambda _: frames, chain=False)).splitlines()


def is_plumbing(path: Path) -> bool:
    return (
        path.name == "contextlib.py" or path.parent.name in _PLUMBING or path.parent.parent.name in _PLUMBING
    )


def _captured(report: pytest.TestReport) -> list[str]:
    return [line for title, text in report.sections for line in (f"{title}:", *text.rstrip("\n").split("\n"))]


def _of_doctest(error: BaseException, report: pytest.TestReport) -> Finding | None:
    """Return the finding of a doctest's first failed example, or None for any other error."""
    import doctest

    first = getattr(error, "failures", [error])[0]  # --doctest-continue-on-failure gathers several.
    if isinstance(first, doctest.DocTestFailure):
        cause, seen = Cause.MISMATCH, first.got
    elif isinstance(first, doctest.UnexpectedException):
        raised = first.exc_info[1]
        cause = Cause.MISMATCH if isinstance(raised, AssertionError) else Cause.TEST_ERROR
        seen = f"{type(raised).__name__}: {raised}"
    else:
        return None
    source, expected, seen = (
        shorten(text.strip()) or "nothing" for text in (first.example.source, first.example.want, seen)
    )
    message = f"failed: {source} gave {seen}"
    details = tuple(report.longreprtext.splitlines())
    return Finding(
        Status.FAIL, cause, message, expected, seen, details, faults=(fault_in(message, seen, expected),)
    )
