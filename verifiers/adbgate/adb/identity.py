"""Who a device is, and whether one that answers later is the same."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from adbgate._util.clock import wall_time
from adbgate._util.text import quote
from adbgate.model.errors import QueryFailed

BOOT_ID_FILE = "/proc/sys/kernel/random/boot_id"
BOOT_ID_FORM = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
SERIAL_NUMBER = "ro.serialno"
FINGERPRINT = "ro.build.fingerprint"

_CLOCK_SLACK = 2
"""Seconds by which a boot may seem older than it is."""


@dataclass(frozen=True)
class Identity:
    """What identifies a device and its boot. None stands for what was never read."""

    boot_id: str | None = None
    serial_number: str | None = None
    """Empty on a device that has none."""
    fingerprint: str | None = None
    seen_at: float = 0
    """When it last answered in this boot, in the host's epoch seconds."""
    booted_at: float | None = None
    """On the same clock."""

    def is_another(self, seen: "Identity") -> bool:
        """Return whether the serial numbers prove that `seen` is another device."""
        return self.serial_number not in (None, seen.serial_number)

    def is_same_boot(self, seen: "Identity") -> bool:
        """Return whether `seen` is in this boot. With no boot id, a boot from before `seen_at` is."""
        return self.boot_id == seen.boot_id if self.boot_id else self._predates(seen)

    def mismatch_with(self, seen: "Identity") -> str:
        """Return why `seen` is not, or may not be, this device. Return "" when it is."""
        if self.is_another(seen):
            return f"it has {_serial_number(seen)}, and the run's had {_serial_number(self)}"
        # A device with a serial number stays itself through an update.
        if not self.serial_number and self.fingerprint not in (None, seen.fingerprint):
            return f"it has the build {seen.fingerprint}, and the run's had {self.fingerprint}"
        if self.is_same_boot(seen):
            return ""
        # Virtual devices share serial numbers, but no device is in two boots at once.
        if self._predates(seen):
            return "it was running already, in another boot, when the run's device last answered"
        if self.serial_number is None:
            return "it is in another boot, and the run had not yet read its device's serial number"
        return ""

    def _predates(self, seen: "Identity") -> bool:
        """Return whether `seen` had booted before this device last answered."""
        return seen.booted_at is not None and seen.booted_at < self.seen_at - _CLOCK_SLACK


def _serial_number(identity: Identity) -> str:
    return f"serial number {identity.serial_number}" if identity.serial_number else "no serial number"


def ask_who(output_of: Callable[[str], str]) -> Identity:
    """Ask a device who it is. Until it has proved to be the run's, it gets no other command."""

    def answer(command: str, form: str) -> re.Match[str]:
        said = output_of(command)
        found = re.fullmatch(form + r"\r?\n", said)
        if not found:
            raise QueryFailed(f"`{command}` gave {quote(said)}")
        return found

    asked_at = wall_time()
    boot = answer(f"cat {BOOT_ID_FILE} /proc/uptime", rf"({BOOT_ID_FORM})\s+([0-9]{{1,12}}\.[0-9]+) \S+")
    booted_at = wall_time() - float(boot[2])
    serial_number, fingerprint = (
        answer(f"getprop {name}", r"([^\0\r\n]*)")[1] for name in (SERIAL_NUMBER, FINGERPRINT)
    )
    return Identity(boot[1], serial_number, fingerprint, asked_at, booted_at)
