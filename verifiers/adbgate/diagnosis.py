"""Adds the likely cause to a failure. It never changes a status."""

from adbgate.probe import Probe
from adbgate.record import Check
from adbgate.watch import Watch


def diagnosed(check: Check, probe: Probe, watch: Watch) -> Check:
    return check
