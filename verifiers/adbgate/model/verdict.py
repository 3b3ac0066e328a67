"""The one function that decides. Everything else prints what it says."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from adbgate._util.text import counted, duration
from adbgate.model.cause import NOT_RUN_CAUSES, Cause
from adbgate.model.record import CheckResult, Record, Result, Role, RunOptions, Soak, Status, Waiver
from adbgate.model.waivers import declares, names_of

_WAIVABLE = (Cause.MISSING, Cause.UNOBSERVABLE, Cause.SKIPPED)


@dataclass(frozen=True)
class Verdict:
    result: Result
    reasons: tuple[str, ...]
    """Why the result is not PASS, worst first. They may hold text from a device."""
    passed: int
    failed: int
    skipped: int
    skips_allowed: bool
    """Only skips stand in the way, on a fake with --allow-skip. `result` is still INCOMPLETE."""
    known: int = 0
    """Known failures. Like N/A, they are in none of SUMMARY's counts."""

    @property
    def summary(self) -> str:
        return f"SUMMARY PASS={self.passed} FAIL={self.failed} SKIP={self.skipped}"

    @property
    def last_line(self) -> str:
        return "RESULT PASS (SKIP allowed)" if self.skips_allowed else f"RESULT {self.result}"

    @property
    def exit_code(self) -> int:
        return 0 if self.result is Result.PASS or self.skips_allowed else 1


def decide(record: Record) -> Verdict:
    """PASS needs positive proof: the absence of a failing line is not enough."""
    counts = Counter(check.status for check in record.checks if not is_done(check, record))
    failures = _described(record, Status.FAIL) or list(_unreported_failures(record))
    skips = _described(record, Status.SKIP)
    gaps = [*_gaps(record), *_gaps_of_a_soak(record)]
    result = Result.FAIL if failures else Result.INCOMPLETE if skips or gaps else Result.PASS
    not_run = any(check.cause in NOT_RUN_CAUSES for check in record.checks)
    lenient = record.options.allow_skip and record.source == "fake"
    return Verdict(
        result=result,
        reasons=(*failures, *skips) or tuple(gaps),
        passed=counts[Status.PASS],
        failed=counts[Status.FAIL],
        skipped=counts[Status.SKIP],
        skips_allowed=lenient and bool(skips) and not (failures or gaps or not_run),
        known=counts[Status.KNOWN],
    )


def is_done(check: CheckResult, record: Record) -> bool:
    """Whether it is the line of an action that succeeded."""
    return check.status is Status.PASS and check.id in record.suite.actions


def has_remounted(record: Record) -> bool:
    return any(change.action == "remount" for change in record.changes)


def waiver_of(check: CheckResult, record: Record) -> Waiver | None:
    """Only a check of the suite's own that ran, and was skipped or failed as declared, can be waived."""
    live = [waiver for waiver in record.waivers if not waiver.expired_on(record.started_at)]
    if (
        live
        and check.status is Status.KNOWN
        and check.id in set(record.suite.own) - set(record.suite.actions)
    ):
        return next((waiver for waiver in live if declares(waiver, check.id, check.subject, check)), None)
    if check.status is not Status.SKIP or check.cause not in _WAIVABLE:
        return None
    if check.role is not Role.OWN or check.id in record.suite.actions:
        return None
    return next((waiver for waiver in live if waiver.check in names_of(check.id, check.subject)), None)


def has_known_failures(record: Record) -> bool:
    return any(check.status is Status.KNOWN or (check.tally and check.tally.known) for check in record.checks)


def describe(check: CheckResult, record: Record) -> str:
    """A check's line, without its status. The device is named only where there are several."""
    where = f" [{check.device}]" if check.device and len(record.devices) > 1 else ""
    word = "known failure" if check.status is Status.KNOWN else "waived"
    waived = f" ({word} until {waiver.expires})" if (waiver := waiver_of(check, record)) else ""
    label = f" [{check.label}]" if check.label else ""
    return f"{check.subject} {check.message}".strip() + label + waived + _over_the_rounds(check) + where


def how_far(soak: Soak, options: RunOptions) -> str:
    """Such as `37 of 100 rounds in 2m 10s`."""
    if options.repeat_for:
        return (
            f"{counted(soak.rounds, 'round')} in {duration(soak.seconds)} of {duration(options.repeat_for)}"
        )
    return f"{soak.rounds} of {counted(options.repeat, 'round')} in {duration(soak.seconds)}"


def is_cut_short(soak: Soak, options: RunOptions) -> bool:
    return soak.rounds < options.repeat or soak.seconds < options.repeat_for


def _over_the_rounds(check: CheckResult) -> str:
    if (tally := check.tally) is None:
        return ""
    where = f"round {check.round}; " if check.round and check.status is not Status.PASS else ""
    if check.role is Role.RUN:
        return f" ({where}seen in {counted(tally.total, 'round')})"
    return f" ({where}passed {tally.passed} of {counted(tally.total, 'round')})"


def _described(record: Record, status: Status) -> list[str]:
    """Failures that follow from another are counted on its line."""
    checks = [check for check in record.checks if check.status is status and not waiver_of(check, record)]
    roots = {(check.device, check.id) for check in checks if not check.same_cause_as}
    followers = Counter((check.device, check.same_cause_as) for check in checks)
    return [
        describe(check, record) + (f", and {more} more with the same cause" if more else "")
        for check in checks
        if (check.device, check.same_cause_as) not in roots
        for more in [followers[check.device, check.id]]
    ]


def _unreported_failures(record: Record) -> Iterator[str]:
    for command in record.commands:
        if command.counts and (command.error or command.status is None):
            yield f"a query failed on {command.device}: {command.command}"
    for check in record.checks:
        if check.status is Status.KNOWN and not waiver_of(check, record):
            yield f"{check.id} failed on {check.device}, and no waiver declares that failure"
        if check.tally and check.tally.failed:
            yield f"{check.id} failed in {counted(check.tally.failed, 'round')} on {check.device}"
    for device in record.devices:
        if device.closing_boot_id and device.boot_ids[-1:] != [device.closing_boot_id]:
            yield f"{device.name} rebooted during the run"
    for change in record.changes:
        if change.check and change.outcome == "not put back":
            yield f"a value was not put back on {change.device}: {change.what}"


def _gaps_of_a_soak(record: Record) -> Iterator[str]:
    """Each required check needs proof from every round."""
    if not (record.soak or record.options.soaks):
        return
    soak, required = record.soak or Soak(), set(record.suite.required)
    if is_cut_short(soak, record.options) or not soak.rounds:
        yield f"the soak was cut short after {how_far(soak, record.options)}"
    for check in record.checks:
        tally = check.tally
        # The line of a check that was skipped speaks for those rounds.
        proved = tally.total - (0 if check.status is Status.SKIP else tally.skipped) if tally else 0
        if check.id in required and proved < soak.rounds:
            yield f"{check.id} has a result in only {proved} of {soak.rounds} rounds on {check.device}"


def _gaps(record: Record) -> Iterator[str]:
    if record.finished_at is None:
        yield "the run did not finish"
    if not record.devices:
        yield "no device was asked"
    statuses = {(check.device, check.id): check.status for check in record.checks}
    own = set(record.suite.own)
    proved = {
        check.device
        for check in record.checks
        if check.id in own and check.id not in record.suite.actions
        if check.status in (Status.PASS, Status.SKIP) and not waiver_of(check, record)
    }
    for device in record.devices:
        if not (device.answered and device.closing_boot_id):
            yield f"the closing look at {device.name} is missing"
        for check_id in record.suite.required:
            status = statuses.get((device.name, check_id))
            if status is None or (status is Status.NOT_APPLICABLE and check_id not in own):
                yield f"{check_id} has no result on {device.name}"
        for check_id in record.chain.checks if record.chain else ():
            if statuses.get((device.name, check_id)) is not Status.PASS:
                yield f"{check_id} has no result on {device.name}"
        if device.name not in proved:
            yield f"no check of the suite's own ran on {device.name}"
