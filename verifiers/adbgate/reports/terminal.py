"""The lines that end a run's output."""

from collections.abc import Iterator
from pathlib import Path

from adbgate.record import LAB_CAUSES, Check, Record, Status
from adbgate.reports.notes import roots_of, waiver_accounts
from adbgate.text import shorten, visible
from adbgate.verdict import decide, describe

DETAIL_LINES = 40
LINE_LENGTH = 2000


def render(record: Record, folder: Path | None) -> str:
    """Every line starts with words of our own, so no device can print a verdict."""
    verdict = decide(record)
    lines = list(_header(record, folder))
    lines += (f"waiver: {account}" for account in waiver_accounts(record))
    roots = roots_of(record)
    for check in record.checks:
        if root := roots.get((check.device, check.id)):
            lines.append(f"{check.status:<4}  {describe(check, record)} (same cause as {root.subject})")
        else:
            lines.append(f"{check.status:<4}  {describe(check, record)}")
            lines += _explanation(check)
    lines += [verdict.summary, verdict.last_line]
    return "".join(visible(shorten(line, LINE_LENGTH)) + "\n" for line in lines)


def _header(record: Record, folder: Path | None) -> Iterator[str]:
    yield f"adbgate {record.adbgate_version}: suite {record.suite.name or '(not collected)'}"
    if record.source == "fake":
        yield f"source: FAKE device ({record.options.fake_device}); no real device was asked"
    for device in record.devices:
        yield f"device: {device.name} {device.fingerprint}".rstrip()
    if folder:
        report = folder / "report.html"
        yield f"report: {report.relative_to(Path.cwd()) if report.is_relative_to(Path.cwd()) else report}"


def _explanation(check: Check) -> Iterator[str]:
    if check.status is Status.PASS:
        return
    lab = f"{check.cause} (this may be the lab, not the build)" if check.cause in LAB_CAUSES else ""
    for name, text in (
        ("expected", check.expected),
        ("seen", check.seen),
        ("cause", lab),
        ("repeat", check.repeat),
    ):
        if text:
            yield f"      {name + ':':<9} {text}"
    for line in check.diagnosis:
        yield f"      {'likely:':<9} {line}"
    for line in check.details[:DETAIL_LINES]:
        yield f"      | {line}"
    if len(check.details) > DETAIL_LINES:
        yield f"      | ... {len(check.details) - DETAIL_LINES} more lines in the report"
