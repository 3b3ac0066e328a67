"""Looks into the likely causes of a failure. It adds evidence, and never changes a status."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from functools import partial

from adbgate._util.background import in_background
from adbgate.device import Device
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import CheckResult, Status
from adbgate.session.probe import Probe

LONGEST = 10
"""Seconds that one check's diagnosis may take."""
MOST_CAUSES = 20


def diagnosed(check: CheckResult, device: Device) -> CheckResult:
    causes = device.probe.evidence.likely_causes[-MOST_CAUSES:]
    if check.status not in (Status.FAIL, Status.SKIP) or check.cause in LAB_CAUSES or not causes:
        return check
    explaining = Probe(device.probe.session, device.monitored.explaining, counts=False)
    looks = [in_background(partial(_look_into, cause, explaining)) for cause in causes]
    wait(looks, timeout=min(LONGEST, explaining.options.query_timeout))
    # A look that fails or is late adds nothing: the check's own finding stands.
    found = [line for look in looks if look.done() and not look.exception() for line in look.result()]
    check.diagnosis = list(dict.fromkeys(found))
    check.commands += list(explaining.evidence.trail)
    return check


def _look_into(cause: Callable[[Probe], Iterable[str]], probe: Probe) -> list[str]:
    return list(cause(probe))
