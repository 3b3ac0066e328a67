"""Judges one table of a spec on one device: its condition, and its poll."""

from dataclasses import dataclass

from adbgate._util.text import quote, visible
from adbgate.android.logs.reading import mark
from adbgate.android.window import Timeline
from adbgate.device import Device
from adbgate.model.applicability import NotApplicable
from adbgate.model.cause import Cause
from adbgate.model.errors import ActionFailed, QueryFailed, Unobservable
from adbgate.model.finding import Finding, action_failed, does_not_apply, query_failed, skipped
from adbgate.model.record import Status
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.session.shared_answers import SharedAnswers
from adbgate.spec.do import Do
from adbgate.spec.kind import BundledKind, Kind, OnlyIf
from adbgate.spec.stable_for import StableFor
from adbgate.spec.windowed import Windowed


@dataclass(eq=False)
class SpecCheck:
    name: str
    """Unique in its spec, and the subject of its line."""
    kind: Kind
    id: str = ""
    tags: frozenset[str] = frozenset()
    place: str = ""
    """Its file and line."""
    is_step: bool = False
    """A later table's window opens just before this one."""
    step: "SpecCheck | None" = None
    """The table before which this one's window opens."""
    after: "SpecCheck | None" = None
    """The nearest earlier [[do]], which must have succeeded."""

    @property
    def key(self) -> str:
        """What follows the spec's label in its id in the record."""
        return self.id or visible(self.name)

    @property
    def is_action(self) -> bool:
        return isinstance(self.kind, Do)

    @property
    def acts(self) -> bool:
        """A user's kind acts unless its class says otherwise: a wrong guess would let stale answers pass."""
        if isinstance(self.kind, BundledKind):
            return self.kind.acts
        return vars(type(self.kind)).get("acts", True) is not False

    @property
    def only_looks(self) -> bool:
        """It changes nothing and does not wait, so it shares its answers with its neighbours."""
        waits = self.kind.within or (isinstance(self.kind, StableFor) and self.kind.stable_for)
        return not self.acts and not waits

    @property
    def may_read_log(self) -> bool:
        return isinstance(self.kind, Windowed | Do) or not isinstance(self.kind, BundledKind)

    @property
    def longest_wait(self) -> float:
        """The seconds that the table asks for. In a user's kind, `timeout` may mean anything."""
        timeout = getattr(self.kind, "timeout", None) if isinstance(self.kind, BundledKind) else None
        return (self.kind.within or 0) + (timeout or 0)

    def queries_ahead(self) -> Queries:
        applies = self.only_looks and self.kind.only_if is None
        return self.kind.first_queries() if applies and isinstance(self.kind, BundledKind) else ()


class _Obstacles(dict[SpecCheck, str]):
    """By [[do]], why the tables after it cannot run, or "". Kept in `Session.state`."""


def judge(check: SpecCheck, device: Device) -> Finding:
    obstacles = device.probe.session.state(_Obstacles)
    obstacle = obstacles.get(check.after, f"{check.after.name} did not run") if check.after else ""
    if check.is_action:
        obstacles[check] = obstacle or f"{check.name} did not succeed"
    if obstacle:
        return skipped(f"not run: {obstacle}", cause=Cause.BLOCKED)
    finding = _judge(check, device)
    if check.is_action and device.probe.weigh(finding).status in (Status.PASS, Status.NOT_APPLICABLE):
        obstacles[check] = ""
    return finding


def _judge(check: SpecCheck, device: Device) -> Finding:
    probe, condition = device.probe, check.kind.only_if
    probe.shared = device.monitored.current
    timeline = probe.session.state(Timeline)
    timeline.step = timeline.steps.get(check.step)
    if check.is_step:
        # The log as it is now, not as the checks before this one saw it.
        fresh = Probe(probe.session)
        try:
            timeline.steps[check] = mark(fresh)
        except QueryFailed as error:
            probe.evidence.trail.update(fresh.evidence.trail)
            return query_failed(error)
    if condition and (finding := _not_applicable(condition, device)):
        return finding
    for_the_condition = dict(probe.evidence.trail)
    probe.evidence.trail.clear()
    finding = _attempt(check.kind, device) if check.only_looks else _alone(check, device)
    # The condition's answer is evidence, but it is no proof for a check that asked nothing itself.
    if probe.evidence.trail:
        with probe.aside():
            probe.evidence.trail.update(for_the_condition)
    return finding


def _not_applicable(condition: OnlyIf, device: Device) -> Finding | None:
    try:
        value = device.getprop(condition.property) or condition.default
    except QueryFailed as error:
        return query_failed(error)
    except Unobservable as error:
        return skipped(f"may or may not apply, as its condition {error}")
    if value is None:
        return skipped(f"may or may not apply: {condition.property} is not set, and only_if has no default")
    if condition.holds_for(value):
        return None
    return does_not_apply(f"{condition.property} = {quote(value)}")


def _alone(check: SpecCheck, device: Device) -> Finding:
    """For a check that acts or waits. It gets fresh answers, and so does the next one."""
    probe, within = device.probe, check.kind.within

    def attempt() -> Finding:
        probe.shared = None if check.acts else SharedAnswers()
        return _attempt(check.kind, device)

    try:
        if within is None:
            return attempt()
        return probe.poll(attempt, lambda finding: finding.status is Status.PASS, within)
    finally:
        device.monitored.forget_answers()


def _attempt(kind: Kind, device: Device) -> Finding:
    try:
        return kind.check(device)
    except QueryFailed as error:
        return query_failed(error)
    except ActionFailed as error:
        # The line starts with the action's name already.
        return action_failed(ActionFailed(error.why) if isinstance(kind, Do) else error)
    except Unobservable as error:
        return skipped(str(error))
    except NotApplicable as error:
        return does_not_apply(str(error))
