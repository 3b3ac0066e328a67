"""Ends one round of a soak on a device, and begins the next."""

from contextlib import suppress

from adbgate.android.clock import BOOT_ID
from adbgate.model.errors import QueryFailed
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.probe import Probe
from adbgate.session.session import Allowance


def end_round(monitored: MonitoredDevice) -> bool:
    """Take a closing look, and return whether the device is still there, in the boot that it should be in."""
    if not monitored.reachable:
        return False
    boot_id = monitored.take_closing_look()
    # One lost answer is a failure, but is not yet a lost device.
    with suppress(QueryFailed):
        boot_id = boot_id or Probe(monitored.session, counts=False).ask(BOOT_ID)
    return boot_id == monitored.boot_id


def begin_round(monitored: MonitoredDevice) -> None:
    """Forget the last round. None of its answers is reused, not even by the baseline checks."""
    session = monitored.session
    session.answers.start_over()
    session.timeline.steps.clear()
    session.attached = Allowance()
    session.log.tidy()
