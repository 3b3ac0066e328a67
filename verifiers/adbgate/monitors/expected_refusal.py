"""A refusal that a suite demands. It must come inside its block, and excuses only itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from adbgate._util.patterns import found
from adbgate._util.text import quote, shorten
from adbgate.changes.change_log import ChangeLog
from adbgate.model.errors import ActionFailed, Unobservable
from adbgate.model.excuses import Excuse
from adbgate.model.faults import Sort
from adbgate.model.step_outcome import FailedStep
from adbgate.session.probe import Probe

_NO_SKIP = "a SKIP is no refusal: to have the device refuse the command itself, send it with device.shell"


@contextmanager
def expected_refusal(probe: Probe, changes: ChangeLog, pattern: str) -> Iterator[None]:
    """Raise ActionFailed unless the device refuses something inside the block, and excuse that refusal."""
    __tracebackhide__ = True
    evidence, excuse = probe.evidence, Excuse({Sort.REFUSAL}, lambda fault: found(pattern, fault.message))
    earlier_replies, earlier_failures = set(evidence.replies), list(evidence.failed_actions)
    earlier_demands = len(evidence.demands)
    try:
        # A pattern that any text fits, such as `.*`, tells no refusal from a mistake.
        with probe.expecting_refusal(True, None if found(pattern, "") else pattern):
            yield
    except Unobservable:
        evidence.notes.append(_NO_SKIP)
        raise
    except ActionFailed as error:
        is_ours = error in evidence.failed_actions and error not in earlier_failures
        if not (is_ours and error.refusal):
            evidence.notes.append("expect_refusal excuses no such failure: it is not this device's refusal")
            raise
        evidence.failed_actions.remove(error)
        if excuse.fits(error.refusal):
            evidence.caveats.append(error.why)
            return
        why = f"{error.why}, which has no match for {quote(pattern)}"
    else:
        why = f"nothing was refused: {_in_its_place(probe, changes, earlier_replies)}"
        for step in evidence.demands[earlier_demands:]:
            if isinstance(step, FailedStep):
                why = f"nothing was refused: {step.what}"
        for caught in evidence.failed_actions[len(earlier_failures) :]:
            why = f"the test caught an error inside the block: {caught}"
    failure = ActionFailed(why, "expect_refusal")
    probe.evidence.failed_actions.append(failure)
    raise failure from None


def _in_its_place(probe: Probe, changes: ChangeLog, earlier: set[str]) -> str:
    """Say what the block did last."""
    asked = [reply.command for key, reply in list(probe.evidence.replies.items()) if key not in earlier]
    if not asked:
        return "the block asked this device nothing"
    last, change = asked[-1], changes.latest
    if change and last.id in change.commands:
        return f"{change.action} {change.what}".strip() + " was done"
    command = shorten(probe.session.masks.apply(last.command))
    accepted = ", which its exit_codes accept" if last.status else ""
    return f"its last command, `{command}`, exited {last.status}{accepted}"
