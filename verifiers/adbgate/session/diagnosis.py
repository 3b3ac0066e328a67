"""Asks a device for the likely causes of a failure. That adds evidence, and never changes a status."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import wait
from functools import partial

from adbgate._util.background import in_background
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import CheckResult, Status
from adbgate.session.probe import Probe
from adbgate.session.session import Session

LONGEST = 10
"""Seconds that one check's diagnosis may take."""
MOST_CAUSES = 20

LikelyCause = Callable[[Probe], Iterable[str]]


class IncidentLine(str):
    """A line of a diagnosis that names a crash or a denial. Failures that share one have one cause."""


def diagnose(result: CheckResult, session: Session, causes: Sequence[LikelyCause]) -> None:
    """Add to a FAIL or a SKIP what each of the likely causes finds, and the commands behind that."""
    if result.status not in (Status.FAIL, Status.SKIP) or result.cause in LAB_CAUSES or not causes:
        return
    probe = Probe(session, session.answers.for_diagnosis, counts=False)
    tasks = [in_background(partial(_lines_of, cause, probe)) for cause in causes[-MOST_CAUSES:]]
    wait(tasks, timeout=min(LONGEST, session.options.query_timeout))
    # One that fails or is late adds nothing: the check's own finding stands.
    found = [line for task in tasks if task.done() and not task.exception() for line in task.result()]
    result.diagnosis = list(dict.fromkeys(map(str, found)))
    result.incidents = [str(line) for line in found if isinstance(line, IncidentLine)]
    result.commands += list(probe.evidence.replies)


def _lines_of(cause: LikelyCause, probe: Probe) -> list[str]:
    return list(cause(probe))
