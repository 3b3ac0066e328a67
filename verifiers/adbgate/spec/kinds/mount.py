from typing import Annotated

from adbgate._util.text import quote, visible
from adbgate.android.mounts import MOUNTS, OPTION, find_mount
from adbgate.device import Device
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import DevicePath, Name, Text, shaped
from adbgate.spec.kind import PresenceKind, differs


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
            return decided
        assert found is not None
        if found.type == "overlay":
            device.probe.explain("adb remount lays an overlay over a partition")
        wrong = differs("type", self.type, found.type)
        if wrong:
            return wrong
        lacking = ",".join(option for option in self.options if option not in found.options)
        if lacking:
            seen = ",".join(found.options)
            return failed(f"lacks {quote(lacking)}: it has {quote(seen)}", expected=lacking, seen=seen)
        return passed(", ".join([there, *self.options]))
