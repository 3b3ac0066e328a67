"""Joins each result to its commands, so that output which came many times is shown once."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from adbgate._util.text import shorten, visible, visible_lines
from adbgate.model.cause import LAB_CAUSES, NOT_RUN_CAUSES, Cause
from adbgate.model.record import CheckResult, Command, Record, Result, Status
from adbgate.model.run_fault import run_fault
from adbgate.model.verdict import Verdict
from adbgate.reports.evidence_json import repeated_outputs
from adbgate.reports.wording import dates, describe, first_few, headline, in_words, notes_of


@dataclass
class Numbered:
    """A command and its place in the record. Anchors use the number, which is safe in any markup."""

    number: int
    command: Command
    same_output_as: int | None = None
    """The number of the command under which its output is shown, if that is another one."""

    @property
    def outcome(self) -> str:
        command = self.command
        status = "no exit status" if command.status is None else f"exit {command.status}"
        return f"{status}, {command.duration_ms} ms" + ("" if command.counts else ", not counted")


@dataclass
class Row:
    """One result as the reports list it, with its commands."""

    check: CheckResult
    line: str
    same_cause_as: str = ""
    shown: list[Numbered] = field(default_factory=list)
    """The commands whose output appears under this check."""
    shared: list[Numbered] = field(default_factory=list)
    """The commands whose output appears under another."""

    @property
    def full_id(self) -> str:
        return f"{self.check.id}[{self.check.device}]" if self.check.device else self.check.id

    @property
    def is_error(self) -> bool:
        """Whether it failed for want of an answer. JUnit and pytest-html call that an error."""
        unanswered = self.check.cause in {*LAB_CAUSES, *NOT_RUN_CAUSES, Cause.TEST_ERROR}
        return self.check.status is Status.FAIL and unanswered

    def log(self) -> str:
        """Return the evidence as plain text, with control characters made visible."""
        result = self.check
        facts = {
            "cause": in_words(result.cause),
            "expected": result.expected,
            "seen": result.seen,
            "repeat": result.repeat,
            "same cause as": self.same_cause_as,
        }
        lines = [visible(self.line)]
        lines += (f"{name}: {visible(value)}" for name, value in facts.items() if value)
        lines += (f"likely: {visible(line)}" for line in result.diagnosis)
        lines += (f"time: {line}" for line in dates(result.times))
        lines += map(_indented, [*result.details, *notes_of(result)])
        lines += (visible(f"property: {each.name} = {each.value}") for each in result.properties)
        for extra in result.extras:
            lines.append(f"{extra.format}: {visible(extra.name)}")
            lines.append("  (see report.html)" if extra.mime_type else _indented(extra.content))
        lines += (visible(f"attachment: {each.path} ({each.title})") for each in result.attachments)
        lines += (f"left out: {visible(reason)}" for reason in result.left_out)
        if result.log_excerpt:
            lines += ["log:", *map(_indented, result.log_excerpt)]
        for item in self.shown:
            lines += _transcript(item)
        for item in self.shared:
            lines.append(f"$ {visible(shorten(item.command.command))}  ({item.outcome}; see another check)")
        return "\n".join(lines)


def arrange(record: Record) -> tuple[list[Row], list[Numbered]]:
    """Return a row for each result, and the commands that belong to none."""
    numbered = [Numbered(number, command) for number, command in enumerate(record.commands)]
    by_id = {item.command.id: item for item in numbered}
    roots = {key: root.subject for key, root in roots_of(record).items()}
    rows = [Row(c, describe(c, record), roots.get((c.device, c.id), "")) for c in record.checks]
    placed: dict[str, Command] = {}
    # Shared output goes where it will be looked for: under a failure.
    for row in sorted(rows, key=lambda row: row.check.status is not Status.FAIL):
        for command_id in dict.fromkeys(row.check.commands):
            if command_id in by_id:
                item = by_id[command_id]
                (row.shared if command_id in placed else row.shown).append(item)
                placed[command_id] = item.command
    others = [item for item in numbered if item.command.id not in placed]
    for repeat, first in repeated_outputs([*placed.values(), *(item.command for item in others)]).items():
        by_id[repeat].same_output_as = by_id[first].number
    return rows, others


def commands_of_the_failing_round(record: Record) -> list[Numbered]:
    """Return the commands of the round that a soak kept whole, if one did not pass."""
    ids = set(record.soak.first_failing.commands if record.soak and record.soak.first_failing else ())
    return [Numbered(number, command) for number, command in enumerate(record.commands) if command.id in ids]


def roots_of(record: Record) -> dict[tuple[str, str], CheckResult]:
    """Map the device and id of each failure that probably follows from another to that other."""
    checks = {(result.device, result.id): result for result in record.checks}
    linked = {key: checks.get((result.device, result.same_cause_as)) for key, result in checks.items()}
    return {key: root for key, root in linked.items() if root}


def verdict_rows(verdict: Verdict) -> list[Row]:
    """Return one failing row if the verdict is not PASS and no check failed: viewers show only rows."""
    if verdict.result is Result.PASS or verdict.failed:
        return []
    reasons = first_few(verdict.reasons)
    message = f"{verdict.result}: {reasons[0]}"
    fault = run_fault("verdict", message, Cause.NOT_RUN, [headline(verdict), *reasons])
    return [Row(replace(fault, status=Status.FAIL), message)]


def _transcript(item: Numbered) -> Iterator[str]:
    command = item.command
    yield f"$ {visible(command.command)}  ({item.outcome})"
    if command.error:
        yield f"query failed: {visible(command.error)}"
    if command.cut:
        yield f"output cut: only the two ends of {command.output_bytes} bytes are kept"
    if item.same_output_as is not None:
        yield "the same output as another command: see report.html"
        return
    if command.stdout:
        yield _indented(command.stdout)
    if command.stderr:
        yield "stderr:\n" + _indented(command.stderr)


def _indented(text: str) -> str:
    """Indent the text, so that what a device printed never starts a line."""
    return "  " + visible_lines(text.removesuffix("\n")).replace("\n", "\n  ")
