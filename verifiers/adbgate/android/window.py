"""The stretch of a device's time that a run looks at."""

from dataclasses import dataclass

from adbgate.android.clock import BOOT_TIME, NOW
from adbgate.session.probe import Probe
from adbgate.timestamps import format_epoch, parse_epoch


@dataclass(frozen=True)
class Window:
    boot_ns: int
    since_ns: int | None
    """None for the whole boot. Records made before the clock was set have stamps older than btime."""

    def holds(self, time_ns: int) -> bool:
        return self.since_ns is None or time_ns >= self.since_ns

    def holds_stored(self, time_ns: int) -> bool:
        """For what outlives a reboot, such as a file."""
        return time_ns >= (self.since_ns or self.boot_ns)

    def __str__(self) -> str:
        if self.since_ns is None:
            return f"since boot (btime {format_epoch(self.boot_ns)})"
        return f"since {format_epoch(self.since_ns)}"


def window(probe: Probe) -> Window:
    boot_ns = probe.ask(BOOT_TIME)
    since_ns = parse_epoch(probe.options.since or "0")
    return Window(boot_ns, since_ns if since_ns > boot_ns else None)


def not_begun(probe: Probe) -> str:
    """Why nothing can be in the window yet, or ""."""
    since_ns = window(probe).since_ns
    if since_ns is None or since_ns <= (now := probe.ask(NOW)):
        return ""
    return f"--since {format_epoch(since_ns)} is ahead of the device's clock ({format_epoch(now)})"
