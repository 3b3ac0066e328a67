"""Follows the leads that a check's observations left."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from functools import partial

from adbgate._util.background import in_background
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import Check, Status
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.probe import Probe

LONGEST = 10
"""Seconds that one check's diagnosis may take."""


def diagnosed(check: Check, probe: Probe, monitored: MonitoredDevice) -> Check:
    if check.status not in (Status.FAIL, Status.SKIP) or check.cause in LAB_CAUSES or not probe.likely_causes:
        return check
    explaining = Probe(monitored.session, monitored.explaining, counts=False)
    following = [in_background(partial(_follow, lead, explaining)) for lead in probe.likely_causes[-20:]]
    wait(following, timeout=min(LONGEST, probe.options.query_timeout))
    # A lead that fails or is late adds nothing: the check's own finding stands.
    found = [line for lead in following if lead.done() and not lead.exception() for line in lead.result()]
    check.diagnosis = list(dict.fromkeys(found))
    check.commands += list(explaining.trail)
    return check


def _follow(lead: Callable[[Probe], Iterable[str]], probe: Probe) -> list[str]:
    return list(lead(probe))
