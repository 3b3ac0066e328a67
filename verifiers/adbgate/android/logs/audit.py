"""Finds out whether the kernel dropped audit records.

Once a device has booted, it passes on five a second.
"""

import re
from collections.abc import Iterable

from adbgate.android.logs.reading import Gap, Log
from adbgate.android.logs.search import Search
from adbgate.android.logs.text import LogRecord
from adbgate.timestamps import SECOND

RATE = "persist.logd.audit.rate"
STOCK_RATE = 5

_SERIAL = re.compile(r"^type=[0-9]+ audit\(0\.0:([0-9]{1,10})\)")
_NUMBERED = Search(("events", "main"), (b" audit(0.0:",), _SERIAL)
_COMPLAINTS = Search(("kernel",), (b"audit_lost=",), re.compile(r"audit_lost=[1-9]"))
_ANY_KERNEL_LINE = Search(("kernel",))
_REMEDY = f'narrow the window with since = "run" or "step", or raise {RATE}'


def dropped_by_the_kernel(log: Log, rate: int) -> Gap | None:
    """Return a gap if the kernel complains, the records' serials jump, or the last burst is at the limit.

    The kernel's own complaint comes at once, but only a debuggable build's logd keeps it.
    """
    for complaint in log.find(_COMPLAINTS):
        return Gap(f"the kernel dropped audit records ({complaint.message})", _REMEDY)
    inside = _times(log.find(_NUMBERED))
    if not inside:
        return None
    # A gap in the serials shows only when the next record comes. The loss itself follows the one before it.
    every = _times(log.find(_NUMBERED, from_the_boot=True))
    for serial in sorted(inside):
        later = [] if serial + 1 in every else [number for number in every if number > serial]
        if later:
            why = f"the kernel dropped audit records (their serials jump from {serial} to {min(later)})"
            return Gap(why, _REMEDY)
    # The limiter may have some of its allowance left, so a burst that hits it leaves up to twice as many.
    burst = sum(every[max(inside)] - SECOND < time_ns <= every[max(inside)] for time_ns in every.values())
    if rate <= burst < 2 * rate and not any(log.find(_ANY_KERNEL_LINE, from_the_boot=True)):
        return Gap(f"the last {burst} audit records came within a second, at the kernel's limit", _REMEDY)
    return None


def _times(lines: Iterable[LogRecord]) -> dict[int, int]:
    """Return each audit record's time, by its serial."""
    return {int(found[1]): line.time_ns for line in lines if (found := _SERIAL.match(line.message))}
