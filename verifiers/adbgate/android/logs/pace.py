"""Estimates how far a stream has been behind logd.

A buffer that wraps costs the stream nothing until it is a whole buffer behind.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate

from adbgate.android.logs.binary import BUFFERS, Records, time_of
from adbgate.timestamps import MILLISECOND, SECOND

_KERNEL = BUFFERS.index("kernel")
_MARGIN_NS = 50 * MILLISECOND


@dataclass(frozen=True)
class _Arrival:
    """One piece of the stream: when it reached the host, its size, and its first and last stamps."""

    arrived_ns: int
    size: int
    first_ns: int
    last_ns: int


@dataclass
class Pace:
    """When the pieces of a stream arrived, since the last catch-up."""

    interruption: str = ""
    """Why the stream was not there all along, or ""."""
    _arrivals: list[_Arrival] = field(default_factory=list)
    undelivered: int = 0
    """The bytes that had to be fetched from a tail."""

    def add(self, arrived: float, records: Records) -> None:
        """Note a piece that reached the host at this time, in seconds."""
        if not records:
            return
        # The kernel's records are stamped by another clock.
        kernel = bytes([_KERNEL])
        first = min(len(records) - len(records.buffers.lstrip(kernel)), len(records) - 1)
        last = max(len(records.buffers.rstrip(kernel)) - 1, first)
        stamps = time_of(records[first]), time_of(records[last])
        self._arrivals.append(_Arrival(round(arrived * SECOND), len(records.data), *stamps))

    def most_behind(self) -> int:
        """Return the most bytes that the device may have logged and the host not yet received.

        The record that came most promptly ties the device's clock to the host's.
        """
        arrivals = self._arrivals
        offset = max((one.last_ns - one.arrived_ns for one in arrivals), default=0) + _MARGIN_NS
        received = [0, *accumulate(one.size for one in arrivals)]
        begun = [*accumulate((one.first_ns for one in reversed(arrivals)), min)][::-1]
        behind = (
            received[max(bisect_right(begun, one.arrived_ns + offset), n + 1)] - received[n]
            for n, one in enumerate(arrivals)
        )
        return max(behind, default=0) + self.undelivered
