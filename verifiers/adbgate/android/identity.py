"""Which device this is, across a reboot."""

from dataclasses import dataclass

from adbgate.android.properties import PROPERTIES
from adbgate.session.probe import Probe


@dataclass(frozen=True)
class Identity:
    serial_number: str
    fingerprint: str

    def __str__(self) -> str:
        return f"serial number {self.serial_number}" if self.serial_number else f"build {self.fingerprint}"

    def is_same_device(self, other: "Identity") -> bool:
        """A device with a serial number stays itself through an update."""
        return str(self) == str(other)


def identity(probe: Probe) -> Identity:
    values = probe.ask(PROPERTIES).values
    return Identity(values.get("ro.serialno", ""), values.get("ro.build.fingerprint", ""))
