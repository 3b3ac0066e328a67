"""Runs one table of a spec on one device: its `only_if`, its kind's `check`, and its `within`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from adbgate._util.text import quote, visible
from adbgate.device import Device
from adbgate.model.applicability import SERVICE_STATE
from adbgate.model.cause import Cause
from adbgate.model.errors import ActionFailed, Unobservable
from adbgate.model.finding import Finding, LostFindings, does_not_apply, skipped
from adbgate.model.record import Status
from adbgate.session.check_run import CHECK_ERRORS, CheckRun, finding_of
from adbgate.session.query import Queries
from adbgate.session.shared_answers import SharedAnswers
from adbgate.spec.do import Do
from adbgate.spec.gone import unless_gone
from adbgate.spec.kind import BundledKind, Kind, OnlyIf, Windowed
from adbgate.spec.process_kind import ProcessKind
from adbgate.spec.steps import begin_table, end_table


@dataclass(eq=False)
class SpecCheck:
    name: str
    """Unique in its spec, and the subject of its result."""
    kind: Kind
    id: str = ""
    tags: frozenset[str] = frozenset()
    place: str = ""
    """Its file and line."""
    file: Path | None = None
    last_to_act: "SpecCheck | None" = field(default=None, repr=False)
    """The nearest earlier table that acts."""
    watchers: list["SpecCheck"] = field(default_factory=list, repr=False)
    """The later tables whose `since = "step"` may open just before this one."""
    after: "SpecCheck | None" = None
    """The nearest earlier [[do]], which must have succeeded."""

    @property
    def key(self) -> str:
        """Return what follows the spec's label in the check's id."""
        return self.id or visible(self.name)

    @property
    def is_action(self) -> bool:
        return isinstance(self.kind, Do)

    @property
    def acts(self) -> bool:
        """Return whether it may change the device.

        A user's kind does unless its class says otherwise: a wrong guess would let stale answers pass.
        """
        if isinstance(self.kind, BundledKind):
            return self.kind.acts
        return vars(type(self.kind)).get("acts", True) is not False

    @property
    def makes_a_change(self) -> bool:
        """Return whether it is a [[do]], a launch or an instrumentation, which make the run one that acts."""
        return isinstance(self.kind, BundledKind) and self.kind.makes_a_change and not self.kind.only_looks

    @property
    def says_that_it_acts(self) -> bool:
        """Return False for a user's kind whose class does not set `acts`."""
        return self.acts and (isinstance(self.kind, BundledKind) or "acts" in vars(type(self.kind)))

    @property
    def proves_absence(self) -> bool:
        """Return whether it passes when its window holds nothing."""
        return isinstance(self.kind, Windowed) and self.kind.proves_absence

    @property
    def is_read_only(self) -> bool:
        """Return whether it changes nothing and does not wait, and so shares its neighbours' answers."""
        waits = self.kind.within or (isinstance(self.kind, ProcessKind) and self.kind.stable_for)
        return not self.acts and not waits

    @property
    def may_judge_log(self) -> bool:
        """Return whether its verdict may rest on the log. A user's kind may make any call."""
        return not isinstance(self.kind, BundledKind) or self.kind.judges_log

    @property
    def may_judge_denials(self) -> bool:
        return not isinstance(self.kind, BundledKind) or self.kind.judges_denials

    @property
    def longest_wait(self) -> float:
        """Return the seconds that the table asks for. In a user's kind, `timeout` may mean anything."""
        timeout = getattr(self.kind, "timeout", None) if isinstance(self.kind, BundledKind) else None
        return (self.kind.within or 0) + (timeout or 0)

    def queries_ahead(self) -> Queries:
        """Return the queries that may be sent before the table runs."""
        applies = self.is_read_only and self.kind.only_if is None
        return self.kind.first_queries() if applies and isinstance(self.kind, BundledKind) else ()


def run_table(check: SpecCheck, device: Device, run: CheckRun) -> Finding:
    """Judge a table on the device, conclude `run` with the finding, and return that as weighed."""
    blocked = device.probe.session.timeline.blocked
    why = blocked.get(check.after, f"{check.after.name} did not run") if check.after else ""
    if check.is_action:
        blocked[check] = why or f"{check.name} did not succeed"
    if why:
        return run.conclude(skipped(f"not run: {why}", cause=Cause.BLOCKED))
    finding = _finding_for(check, device, run)
    end_table(check, device.probe, finding)
    finding = run.conclude(finding)
    if check.is_action and finding.status in (Status.PASS, Status.NOT_APPLICABLE):
        blocked[check] = ""
    return finding


def _finding_for(check: SpecCheck, device: Device, run: CheckRun) -> Finding:
    """Open the table's window, test its `only_if`, and judge it."""
    probe = device.probe
    with probe.sharing(probe.session.answers.current):
        try:
            begin_table(check, probe)
            inapplicable = _unless_it_applies(check.kind.only_if, device)
        except CHECK_ERRORS as error:
            return finding_of(error)
        if inapplicable is not None:
            return inapplicable
        # The condition's answer is evidence, but it is no proof for a check that asks nothing itself.
        probe.evidence.move_to_background()
        return _attempt(check.kind, device) if check.is_read_only else _judge_afresh(check, device, run)


def _unless_it_applies(condition: OnlyIf | None, device: Device) -> Finding | None:
    """Return N/A if the condition does not hold, SKIP if that cannot be told, or else None."""
    if condition is None:
        return None
    try:
        value = device.getprop(condition.property) or condition.default
    except Unobservable as error:
        return skipped(f"may or may not apply, as its condition {error}")
    if value is None:
        return skipped(f"may or may not apply: {condition.property} is not set, and only_if has no default")
    if condition.holds_for(value):
        return None
    slip = condition.slip_for(value)
    if slip:
        return skipped(f"may or may not apply: only_if misses {quote(value)} because of {slip}")
    return does_not_apply(
        f"{condition.property} = {quote(value)}", missing=SERVICE_STATE in condition.property
    )


def _judge_afresh(check: SpecCheck, device: Device, run: CheckRun) -> Finding:
    """Judge a table that acts or waits. It gets fresh answers, and so does the next one."""
    probe, within = device.probe, check.kind.within

    def attempt() -> Finding:
        return judge_with_new_answers(check.kind, device, acts=check.acts)

    def is_new_fault(finding: Finding) -> bool:
        # After a known fault a new one may yet come. A query that fails may yet be answered.
        return finding.cause in (Cause.MISMATCH, Cause.CRASHED) and not run.may_be_known

    try:
        if within is None:
            return attempt()
        if check.proves_absence and probe.session.transport.replays_earlier_release:
            probe.evidence.notes.append(f"the recording does not show a watch of {within:g} s")
        elif check.proves_absence:
            finding = probe.poll(attempt, is_new_fault, within, watches=True)
            watched = replace(finding, message=f"{finding.message}, after a watch of {within:g} s")
            return watched if finding.status is Status.PASS else finding
        return probe.poll(attempt, lambda finding: finding.status is Status.PASS, within)
    finally:
        # A user's kind may have changed the device by other means than its questions.
        probe.session.answers.drop()


def judge_with_new_answers(kind: Kind, device: Device, *, acts: bool) -> Finding:
    """Judge a table once, and reuse no earlier answer. One that only looks asks each question once."""
    with device.probe.sharing(None if acts else SharedAnswers()):
        return _attempt(kind, device)


def _attempt(kind: Kind, device: Device) -> Finding:
    """Call the kind's `check` once, and return its finding, or that of the error with which it ends."""
    with LostFindings() as lost:
        try:
            return unless_gone(kind, lost.of_a_kind(kind.check(device)), device.probe)
        except CHECK_ERRORS as error:
            if isinstance(error, ActionFailed) and isinstance(kind, Do):
                return finding_of(ActionFailed(error.why))  # The subject names the action already.
            return lost.of_a_kind(finding_of(error))
