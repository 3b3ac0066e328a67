from typing import Literal

from adbgate.android.selinux import MODE
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.spec.kind import BundledKind, differs


class SELinuxCheck(BundledKind):
    """SELinux is in a given mode."""

    always_asks = [MODE]

    mode: Literal["enforcing", "permissive", "disabled"]
    """The whole device's mode. A single permissive domain does not show in it."""

    def subject(self) -> str:
        return "selinux"

    def check(self, device: Device) -> Finding:
        return differs("mode", self.mode, device.selinux().mode) or passed(self.mode)
