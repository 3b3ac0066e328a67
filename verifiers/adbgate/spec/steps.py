"""Finds where `since = "step"` opens: just before the nearest earlier action that ran."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from adbgate.android.logs.reading import mark
from adbgate.android.window import Mark
from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed
from adbgate.model.finding import Finding
from adbgate.model.record import Status
from adbgate.session.probe import Probe
from adbgate.session.shared_answers import SharedAnswers
from adbgate.spec.do import Do
from adbgate.spec.kind import BundledKind, PresenceKind, Windowed
from adbgate.spec.kinds.command import CommandCheck

if TYPE_CHECKING:
    from adbgate.spec.judging import SpecCheck


@dataclass
class Step:
    """A table that a later one's window may open at, once the run has come to it."""

    before: Mark | None
    """None for a table that only looks, or when an earlier release's recording lacks the moment."""
    ran: bool = False


def needs_step(check: "SpecCheck") -> bool:
    """Return whether a table's window, or its condition's, opens at a step."""
    return any(isinstance(kind, Windowed) and kind.since == "step" for kind in check.kinds)


def candidates(check: "SpecCheck") -> Iterator["SpecCheck"]:
    """Yield the earlier tables that may turn out to be this one's step, nearest first."""
    table = check.last_to_act if needs_step(check) else None
    while table:
        yield table
        # Any other action may find that what it calls or launches is missing.
        if isinstance(table.kind, Do | CommandCheck) and table.condition is None:
            return
        table = table.last_to_act


def needed_steps(check: "SpecCheck") -> Iterator["SpecCheck"]:
    """Yield the steps that must run with this table: back to the first that applies on every device."""
    for table in filter(_may_be_a_step, candidates(check)):
        yield table
        kind = table.kind
        is_optional = table.condition or (isinstance(kind, PresenceKind) and kind.if_missing != "fail")
        if isinstance(kind, BundledKind) and not is_optional:
            return


def prerequisites(check: "SpecCheck") -> Iterator["SpecCheck"]:
    """Yield the earlier tables without which this one cannot be judged: each [[do]], and its steps."""
    yield from needed_steps(check)
    action = check.after
    while action:
        yield action
        action = action.after


def begin_table(check: "SpecCheck", probe: Probe) -> None:
    """Say where `since = "step"` opens for this table, and mark this moment if it may for a later one."""
    timeline = probe.session.timeline
    timeline.step = _opening(check, probe)
    if not check.watchers:
        return
    step = timeline.steps[check] = Step(None)
    if probe.session.transport.replays_earlier_release:
        is_marked = any(watcher.last_to_act is check for watcher in check.watchers)
    else:
        is_marked = _may_be_a_step(check)
    if is_marked:
        # The log as it is now, not as the checks before this one saw it.
        marking = Probe(probe.session, SharedAnswers())
        try:
            step.before = replace(mark(marking), _step=check.name)
        except QueryFailed:
            probe.evidence.add(marking.evidence)
            raise


def end_table(check: "SpecCheck", probe: Probe, finding: Finding) -> None:
    """Note whether the table's action ran. It did not if it does not apply, or what it names is missing."""
    if check.watchers and _may_be_a_step(check):
        has_verdict = finding.status in (Status.PASS, Status.FAIL)
        step = probe.session.timeline.steps[check]
        step.ran = has_verdict and finding.cause is not Cause.MISSING
        if step.before is not None and isinstance(check.kind, Do) and check.kind.set_property:
            # A log level that this very step has replaced hid nothing that the step caused.
            step.before = replace(step.before, _property_state=probe.session.properties.now)


def _may_be_a_step(check: "SpecCheck") -> bool:
    """Return False for a table that acts only in that it cannot be asked ahead."""
    return not (isinstance(check.kind, BundledKind) and check.kind.only_looks)


def _opening(check: "SpecCheck", probe: Probe) -> Mark | None:
    """Return the moment before the table's step, or None if no action has run."""
    steps, chosen = probe.session.timeline.steps, None
    for table in candidates(check):
        if table not in steps:  # pytest has left it out.
            if _may_be_a_step(table) or probe.session.transport.replays_earlier_release:
                return None
        elif steps[table].ran:
            chosen = steps[table]
            # A user's kind that does not say may only look. The stricter window for an absence is the wider.
            if table.says_that_it_acts or not check.proves_absence:
                break
    if chosen and chosen.before is None and probe.session.transport.replays_earlier_release:
        probe.evidence.notes.append(
            "the recording does not show when the step began, so a later time stands in"
        )
        chosen = steps[check.last_to_act]
    return chosen.before if chosen else None
