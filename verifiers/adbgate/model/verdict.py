"""Decides the verdict: for one run, for a gate over stored runs, and for a release policy.

No other module makes a `Verdict`. PASS needs positive proof: it is not enough that nothing failed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from adbgate._util.text import counted
from adbgate.model.cause import NOT_RUN_CAUSES, Cause
from adbgate.model.record import (
    CheckResult,
    DeviceRecord,
    Record,
    Result,
    Role,
    RunOptions,
    Soak,
    Status,
    Waiver,
)
from adbgate.model.result_text import lines_by_cause, soak_progress
from adbgate.model.waivers import covers_skip, is_knowable, is_meant_for

SEVERITY = {Status.PASS: 0, Status.NOT_APPLICABLE: 1, Status.KNOWN: 2, Status.SKIP: 3, Status.FAIL: 4}
BEST_FIRST = (Result.PASS, Result.INCOMPLETE, Result.FAIL)
SOAK = "soak"
"""The subject of the result that says that a soak was cut short."""
_WAIVABLE = (Cause.MISSING, Cause.UNOBSERVABLE, Cause.SKIPPED)


@dataclass(frozen=True)
class Verdict:
    """The answer for a run, a gate or a release, with the counts of its SUMMARY line."""

    result: Result
    reasons: tuple[str, ...] = ()
    """Why the result is not PASS, worst first. They may hold text from a device."""
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    skips_allowed: bool = False
    """Only skips stand in the way, on a fake with --allow-skip. `result` is still INCOMPLETE."""
    known: int = 0
    """Known failures. Like N/A, they are in none of SUMMARY's counts."""
    part_passed: bool = False
    """Only what the selection left out stands in the way, with --partial. `result` is still INCOMPLETE."""

    @property
    def summary(self) -> str:
        return f"SUMMARY PASS={self.passed} FAIL={self.failed} SKIP={self.skipped}"

    @property
    def last_line(self) -> str:
        if self.part_passed:
            return f"RESULT {self.result} (the part that ran passed)"
        return "RESULT PASS (SKIP allowed)" if self.skips_allowed else f"RESULT {self.result}"

    @property
    def exit_code(self) -> int:
        return 0 if self.result is Result.PASS or self.skips_allowed or self.part_passed else 1


UNFINISHED = Verdict(Result.INCOMPLETE, ("the run did not finish",))
"""What the placeholder reports say while a run is going on."""


# One run, from its record.


def decide(record: Record) -> Verdict:
    counts = Counter(result.status for result in record.checks if not is_done(result, record))
    blocking = [result for result in record.checks if blocks_a_pass(result, record)]
    failures = lines_by_cause([result for result in blocking if result.status is Status.FAIL], record)
    failures = failures or list(_failures_without_a_result(record))
    skips = lines_by_cause([result for result in blocking if result.status is Status.SKIP], record)
    gaps = [*_gaps(record), *_gaps_of_a_soak(record)]
    not_run = any(result.cause in NOT_RUN_CAUSES for result in record.checks)
    lenient = record.options.allow_skip and record.source == "fake"
    return Verdict(
        result=Result.FAIL if failures else Result.INCOMPLETE if skips or gaps else Result.PASS,
        reasons=(*failures, *skips) or tuple(gaps),
        passed=counts[Status.PASS],
        failed=counts[Status.FAIL],
        skipped=counts[Status.SKIP],
        skips_allowed=lenient and bool(skips) and not (failures or gaps or not_run),
        known=counts[Status.KNOWN],
        part_passed=bool(skips)
        and not (failures or gaps or any(blocks_the_part(r, record) for r in blocking)),
    )


def blocks_a_pass(result: CheckResult, record: Record) -> bool:
    """Tell whether a result is a failure, or a skip that no waiver covers."""
    return result.status in (Status.FAIL, Status.SKIP) and not waiver_of(result, record)


def blocks_the_part(result: CheckResult, record: Record) -> bool:
    """Tell whether a result blocks a pass, other than by being left out of a run with --partial."""
    is_forgiven = record.options.partial and result.cause is Cause.LEFT_OUT
    return not is_forgiven and blocks_a_pass(result, record)


def waiver_of(result: CheckResult, record: Record) -> Waiver | None:
    """Return the waiver that covers a result, if there is one.

    Only a check of the suite's own can be waived, when it ran and was skipped, or failed as declared.
    """
    live = [waiver for waiver in record.waivers if not waiver.expired_on(record.started_at)]
    if not live or result.id in record.suite.actions:
        return None
    if result.status is Status.KNOWN and result.id in record.suite.own and is_knowable(result):
        meant = {
            one.id: one for one in live if one.known_failure and is_meant_for(one, result.id, result.subject)
        }
        if result.known_by and meant.keys() >= set(result.known_by):
            return min(map(meant.__getitem__, result.known_by), key=lambda waiver: waiver.expires)
    if result.status is Status.SKIP and result.role is Role.OWN and result.cause in _WAIVABLE:
        return next((waiver for waiver in live if covers_skip(waiver, result.id, result.subject)), None)
    return None


def is_done(result: CheckResult, record: Record) -> bool:
    """Tell whether a result is that of an action that succeeded. SUMMARY does not count it."""
    return result.status is Status.PASS and result.id in record.suite.actions


def is_cut_short(soak: Soak, options: RunOptions) -> bool:
    return soak.rounds < options.repeat or soak.seconds < options.repeat_for


def _failures_without_a_result(record: Record) -> Iterator[str]:
    """Yield each failure that the record shows although no result is a FAIL."""
    for command in record.commands:
        if command.fails_the_run:
            yield f"a query failed on {command.device}: {command.command}"
    for result in record.checks:
        if result.status is Status.KNOWN and not waiver_of(result, record):
            yield f"{result.id} failed on {result.device}, and no waiver declares that failure"
        if result.tally and result.tally.failed:
            yield f"{result.id} failed in {counted(result.tally.failed, 'round')} on {result.device}"
    for device in record.devices:
        if device.closing_boot_id and device.boot_ids[-1:] != [device.closing_boot_id]:
            yield f"{device.name} rebooted during the run"
    for change in record.changes:
        if change.check and change.outcome == "not put back":
            yield f"a value was not put back on {change.device}: {change.what}"


def _gaps(record: Record) -> Iterator[str]:
    """Yield each piece of proof that the record lacks."""
    if record.finished_at is None:
        yield "the run did not finish"
    if not record.devices:
        yield "no device was asked"
    statuses = {(result.device, result.id): result.status for result in record.checks}
    own = set(record.suite.own)
    proved = {
        result.device
        for result in record.checks
        if result.id in own and result.id not in record.suite.actions
        if result.status in (Status.PASS, Status.SKIP) and not waiver_of(result, record)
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


def _gaps_of_a_soak(record: Record) -> Iterator[str]:
    """Yield what a soak lacks. Each required check needs proof from every round."""
    if not (record.soak or record.options.soaks):
        return
    soak, required = record.soak or Soak(), set(record.suite.required)
    if is_cut_short(soak, record.options) or not soak.rounds:
        yield f"the soak was cut short after {soak_progress(soak, record.options)}"
    for result in record.checks:
        tally = result.tally
        # A result that is a SKIP already accounts for the skipped rounds.
        proved = tally.total - (0 if result.status is Status.SKIP else tally.skipped) if tally else 0
        if result.id in required and proved < soak.rounds:
            yield f"{result.id} has a result in only {proved} of {soak.rounds} rounds on {result.device}"


# One run, while its record is being put together. See also closing_faults.py and disproved.py.


def worse(first: CheckResult, later: CheckResult) -> CheckResult:
    """Return the worse of two results of one check, so that no later one clears an earlier failure."""
    return later if SEVERITY[later.status] > SEVERITY[first.status] else first


def rank_in_a_soak(result: CheckResult) -> tuple[int, bool]:
    """Return a key by which a check's worst round is the greatest.

    A skip that a waiver or --allow-skip covers must not hide a round in which the check did not run.
    """
    return SEVERITY[result.status], result.status is Status.SKIP and result.cause in NOT_RUN_CAUSES


def status_of_a_round(results: Iterable[CheckResult], record: Record) -> Status:
    """Return PASS, SKIP or FAIL for one round of a soak. `record` gives the suite and the waivers."""
    blocking = (result.status for result in results if blocks_the_part(result, record))
    return max(blocking, key=SEVERITY.__getitem__, default=Status.PASS)


# A gate over stored runs, and a release. The demands that a gate adds are listed in history/gate/demands.py.


class GateFault(NamedTuple):
    """Something that stands in a gate's way, and that no check's result shows."""

    status: Status
    why: str


def can_be_made_good(device: DeviceRecord, record: Record) -> bool:
    """Tell whether a device only ever was unreachable in a run, so that a later run can answer for it.

    `answered` alone is not proof: a run that is killed may not have set it yet.
    """
    if device.answered or record.finished_at is None:
        return False
    causes = {result.cause for result in record.checks if result.device == device.name}
    return causes - NOT_RUN_CAUSES == {Cause.UNREACHABLE}


def without_devices(record: Record, made_good: Set[str]) -> Record:
    """Return a stored run without the devices for which later runs answer."""
    devices = [device for device in record.devices if device.name not in made_good]
    checks = [result for result in record.checks if result.device not in made_good]
    if made_good and not devices:
        # A soak ends when it has no device left, so it was cut short by what is now made good.
        checks = [result for result in checks if (result.role, result.subject) != (Role.RUN, SOAK)]
    commands = [command for command in record.commands if command.device not in made_good]
    return replace(record, devices=devices, checks=checks, commands=commands)


def stands_in_for(later: Record, lost: Record) -> bool:
    """Tell whether a later run was of the same checks as one that lost a device."""
    files = later.suite.files
    return (
        later.options.tags == lost.options.tags
        and later.suite.short_ids == lost.suite.short_ids
        and all(files.get(label, digest) == digest for label, digest in lost.suite.files.items())
    )


def products_that_make_good(lost: Record, last_seen_as: str, required: Set[str]) -> Set[str]:
    """Return the products as which a device that never answered must come back, under a policy.

    A serial may serve one product after another. The device is taken for what the run's other devices were,
    or else for what it last answered as. If nothing tells, only a run that the release judges will do.
    """
    return lost.products or {last_seen_as} - {""} or required


def is_of_other_products(record: Record, required: Set[str]) -> bool:
    """Tell whether a run is provably of no required product: each device that it was to ask named another."""
    described = {device.name for device in record.devices if device.product}
    planned = {device.name for device in record.devices} | {result.device for result in record.checks} - {""}
    # Only a run that got as far as its plan has a result for each of its devices.
    is_planned = bool(record.suite.required and described)
    return is_planned and planned == described and required.isdisjoint(record.products)


def blocks_a_release(record: Record, verdict: Verdict, required: Set[str]) -> bool:
    """Tell whether a report that fits no cell of a policy stands in the way. `verdict` is the gate's."""
    return verdict.result is not Result.PASS and not is_of_other_products(record, required)


def is_of_one_build(builds_by_suite: Iterable[Set[str]]) -> bool:
    """Tell whether one build of a product has run each of its suites that has run at all."""
    known = [set(builds) for builds in builds_by_suite if builds]
    return not known or bool(set.intersection(*known))


def decide_report(record: Record, made_good: bool, unmet: Iterable[str]) -> tuple[Verdict, list[GateFault]]:
    """Return a stored run's verdict at a gate, and the faults that the gate must add to its results.

    `made_good` says that devices were taken out of `record`, since later runs answer for them.
    `unmet` are the gate's demands that this run does not meet.
    """
    is_empty = made_good and not (record.devices or record.checks)
    verdict = Verdict(Result.PASS) if is_empty else decide(record)
    faults = []
    if verdict.result is Result.FAIL and not verdict.failed:
        faults = [GateFault(Status.FAIL, verdict.reasons[0])]
    elif not any(blocks_a_pass(result, record) for result in record.checks):
        faults = [GateFault(Status.SKIP, why) for why in verdict.reasons]
    faults += (GateFault(Status.SKIP, why) for why in unmet)
    return verdict, list(dict.fromkeys(faults))


def decide_gate(runs: Sequence[Verdict], faults: Sequence[GateFault], real_devices: int) -> Verdict:
    """Return a gate's verdict: PASS if every run passed, there is no fault, and a real device answered."""
    verdict = with_faults(runs, faults)
    if verdict.result is Result.PASS and not real_devices:
        return replace(verdict, result=Result.INCOMPLETE)
    return verdict


def with_faults(runs: Sequence[Verdict], faults: Sequence[GateFault]) -> Verdict:
    """Return the worst of some runs' verdicts and a gate's faults."""
    counted_faults = [
        Verdict(Result.FAIL, (why,), failed=1)
        if status is Status.FAIL
        else Verdict(Result.INCOMPLETE, (why,), skipped=1)
        for status, why in faults
    ]
    return decide_all([*runs, *counted_faults])


def decide_all(verdicts: Sequence[Verdict]) -> Verdict:
    """Return the worst of several verdicts, as for a policy's cells. A lenient status does not carry over."""
    return Verdict(
        result=max((each.result for each in verdicts), key=BEST_FIRST.index, default=Result.INCOMPLETE),
        reasons=tuple(dict.fromkeys(why for each in verdicts for why in each.reasons)),
        passed=sum(each.passed for each in verdicts),
        failed=sum(each.failed for each in verdicts),
        skipped=sum(each.skipped for each in verdicts),
    )
