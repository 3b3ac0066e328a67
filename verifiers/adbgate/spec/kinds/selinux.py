"""The [[selinux]] table: its keys, and how they are judged."""

from typing import Literal

from adbgate.android.selinux import MODE
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.session.query import Queries
from adbgate.spec.kind import BundledKind, differs


class SELinuxCheck(BundledKind):
    """SELinux is in a given mode."""

    mode: Literal["enforcing", "permissive", "disabled"]
    """The whole device's mode. A single permissive domain does not show in it."""

    def subject(self) -> str:
        return "selinux"

    def first_queries(self) -> Queries:
        return [MODE]

    def check(self, device: Device) -> Finding:
        return differs("mode", self.mode, device.selinux().mode) or passed(self.mode)
