"""Prints a soak's progress, and the end of a run: its header, its results and its verdict."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from adbgate._util.clock import now
from adbgate._util.console import LINE_LENGTH, safe_lines, say
from adbgate._util.text import counted
from adbgate.model.cause import Cause
from adbgate.model.record import (
    ATTACHMENTS,
    CheckResult,
    DeviceRecord,
    Record,
    Role,
    RunOptions,
    Soak,
    Status,
)
from adbgate.model.result_text import fact_lines, folded
from adbgate.model.verdict import Verdict
from adbgate.reports.rows import roots_of
from adbgate.reports.wording import (
    change_account,
    dates,
    dates_of_the_window,
    describe,
    first_few,
    may_be_the_lab,
    measurements,
    notes_of,
    repeat_within,
    soak_account,
    status_word,
    waiver_accounts,
)

DETAIL_LINES = 40
DEVICE_LINES = 5
CHANGE_LINES = 20
PAUSE_ON_A_TERMINAL = 5
PAUSE_IN_A_LOG = 30


def render(record: Record, verdict: Verdict, folder: Path | None, recording: Path | None = None) -> str:
    """Return the end of a run's output. Each line starts with our words, so no device can print a verdict."""
    lines = list(_header(record, folder, recording))
    lines += (f"waiver: {account}" for account in waiver_accounts(record))
    changes = dict.fromkeys(change_account(change, record) for change in record.changes)
    lines += (f"changed: {account}" for account in first_few([*changes], CHANGE_LINES, " in the report"))
    roots = roots_of(record)
    for result in folded(record.checks):
        root = roots.get((result.device, result.id))
        if root:
            lines.append(f"{result.status:<4}  {describe(result, record)} (same cause as {root.subject})")
        elif result.cause is Cause.LEFT_OUT and not record.options.partial:
            lines.append(f"{result.status:<4}  {describe(result, record)}; to try only a part, add --partial")
        else:
            lines.append(f"{status_word(result, record):<4}  {describe(result, record)}")
            lines += _explanation(result, record)
    lines += [verdict.summary, verdict.last_line]
    return safe_lines(lines, cut=True)


def _header(record: Record, folder: Path | None, recording: Path | None) -> Iterator[str]:
    yield f"adbgate {record.adbgate_version}: suite {record.suite.name or '(not collected)'}"
    if record.options.tags:
        yield f"tags: {', '.join(record.options.tags)}; the suite's other checks were not run"
    if record.source == "fake":
        yield f"source: FAKE device ({record.options.fake_device}); no real device was asked"
    if record.source == "replay":
        yield f"source: REPLAY of {record.options.replay or 'a recording'}; no device was asked"
    if record.chain:
        yield f"chain: feature {record.chain.feature}, build {record.chain.build_id or '(none)'}"
    yield from _devices(record.devices)
    yield from (f"time: {line}" for line in dates_of_the_window(record))
    if record.soak:
        yield f"soak: {soak_account(record.soak, record.options)}"
    yield from (f"measured: {line}" for line in first_few(measurements(record), 20, " in the report"))
    if recording:
        yield f"recording: {_nearby(recording)}"
    if folder:
        files = len(list(record.all_attachments()))
        if files:
            yield f"attachments: {_nearby(folder / ATTACHMENTS)} ({counted(files, 'file')})"
        yield from (f"left out: {one.name}: {reason}" for one in record.devices for reason in one.left_out)
        yield f"report: {_nearby(folder / 'report.html')}"


def _devices(devices: list[DeviceRecord]) -> Iterator[str]:
    """Yield a line for each device or, if there are many, for each build."""
    if len(devices) <= DEVICE_LINES:
        yield from (f"device: {_names(device)} {device.fingerprint}".rstrip() for device in devices)
        return
    builds = defaultdict(list)
    for device in devices:
        builds[device.fingerprint].append(_names(device))
    for fingerprint, names in builds.items():
        yield f"devices: {len(names)} with {fingerprint or 'no known build'}: {', '.join(names)}"


def _names(device: DeviceRecord) -> str:
    return device.name + (f" (also {', '.join(device.aliases)})" if device.aliases else "")


def _nearby(path: Path) -> Path:
    """Return the path from the current folder, if it is below that."""
    with suppress(ValueError, FileNotFoundError):  # The working folder may have been removed.
        return path.relative_to(Path.cwd())
    return path


def _explanation(result: CheckResult, record: Record) -> Iterator[str]:
    if result.status is Status.PASS:
        yield from (f"      {line}" for line in notes_of(result))
        return
    lab = f"{result.cause} (this may be the lab, not the build)" if may_be_the_lab(result, record) else ""
    repeat = repeat_within(result, LINE_LENGTH - 20)
    facts = [("expected", result.expected), ("seen", result.seen), ("cause", lab), ("repeat", repeat)]
    facts += [("likely", line) for line in result.diagnosis]
    facts += [("time", line) for line in dates(time for time in result.times if time.of == "event")]
    if result.status is Status.FAIL and result.role is Role.OWN and result.id != result.subject:
        facts.append(("id", result.id))
    yield from (f"      {line}" for line in fact_lines(facts))
    for line in result.details[:DETAIL_LINES]:
        yield f"      | {line}"
    if len(result.details) > DETAIL_LINES:
        yield f"      | ... {len(result.details) - DETAIL_LINES} more lines in the report"
    yield from (f"      | {line}" for line in notes_of(result))


class SoakProgress:
    """Prints a line after the first round, after the first that fails, and then now and again.

    They are plain lines, which a CI log shows as a terminal does.
    """

    def __init__(self) -> None:
        self._said_at: float | None = None
        self._has_failed = False

    def __call__(self, soak: Soak, options: RunOptions) -> None:
        pause = PAUSE_ON_A_TERMINAL if sys.stderr.isatty() else PAUSE_IN_A_LOG
        if self._said_at is None or now() - self._said_at >= pause or bool(soak.failed) != self._has_failed:
            self._said_at, self._has_failed = now(), bool(soak.failed)
            say(f"adbgate: soak: {soak_account(soak, options)}", to=sys.stderr)
