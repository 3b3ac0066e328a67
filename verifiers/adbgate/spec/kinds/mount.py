from collections.abc import Collection
from dataclasses import replace
from typing import Annotated

from adbgate._util.text import quote, visible
from adbgate.android.mounts import MOUNTS, NO_PATH, OPTION, find_mount
from adbgate.device import Device
from adbgate.model.faults import Fault
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import DevicePath, Name, Text, shaped
from adbgate.spec.kind import PresenceKind, differs, first_of, unsure


class MountCheck(PresenceKind):
    """A file system is mounted at a path. Of several, the topmost counts."""

    always_asks = [MOUNTS]
    naming = ("path",)

    path: DevicePath
    """Symbolic links are followed."""
    type: Name | None = None
    """Such as erofs, ext4 or f2fs."""
    options: list[Annotated[Text, shaped(OPTION.pattern, "one option: give each its own string")]] = []
    """It has each of these, such as "ro" or "mode=755"."""

    def subject(self) -> str:
        return f"mount {visible(self.path)}"

    def check(self, device: Device) -> Finding:
        found = device.mount(self.path) if self.absent else find_mount(device.probe, self.path)
        there = visible(f"mounted as {found.type}") if found else "mounted"
        decided = self.presence(bool(found), there, "not mounted")
        if decided:
            return decided if found is not None else unsure(decided, NO_PATH)
        assert found is not None
        if found.type == "overlay":
            device.probe.explain("adb remount lays an overlay over a partition")
        findings = differs("type", self.type, found.type), self._lacking(found.options)
        return first_of(device.probe, [*findings, passed(", ".join([there, *self.options]))])

    def _lacking(self, options: Collection[str]) -> Finding | None:
        lacking = [option for option in self.options if option not in options]
        if not lacking:
            return None
        expected, seen = ",".join(lacking), ",".join(options)
        finding = failed(f"lacks {quote(expected)}: it has {quote(seen)}", expected=expected, seen=seen)
        in_its_place = (seen,) if len(lacking) == 1 else ()
        faults = (Fault(finding.message, (option, *in_its_place)) for option in lacking)
        return replace(finding, faults=tuple(faults))
