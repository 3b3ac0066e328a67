import re
from typing import Annotated

from pydantic import Field

from adbgate.android.hals import Hal
from adbgate.android.vintf import A_NAME, NAME, name_parts
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.spec.fields import shaped
from adbgate.spec.kind import PresenceKind

_HEALTHY = "declared, and registered or lazy"
_STATES = {
    (True, True): "declared and registered",
    (True, False): "declared in the VINTF manifest, but not registered",
    (False, True): "registered, but not declared in the VINTF manifest",
    (False, False): "not declared in the VINTF manifest, and not registered",
}


class HalCheck(PresenceKind):
    """A HAL is declared in the VINTF manifest, and is registered or starts on demand."""

    name: Annotated[str, shaped(NAME.pattern, A_NAME)]
    """PACKAGE.INTERFACE/INSTANCE for AIDL, and PACKAGE@MAJOR.MINOR::INTERFACE/INSTANCE for HIDL."""
    version: (
        Annotated[int, Field(ge=1)] | Annotated[str, shaped(r"[0-9]{1,9}(\.[0-9]{1,9})?", "a version")] | None
    ) = None
    """The version that the manifest declares: such as 2 for AIDL, and "1.1" for HIDL."""

    def _refuse_bad_input(self) -> None:
        major, version = name_parts(self.name)["major"], str(self.version)
        if self.version is not None and not major and "." in version:
            raise ValueError("the 'version' of an AIDL HAL is a whole number, such as 2")
        if self.version is not None and major and not version.startswith(f"{major}."):
            raise ValueError(f"the 'version' of this HIDL HAL is a string such as \"{major}.1\"")

    def subject(self) -> str:
        return f"HAL {self.name}"

    def check(self, device: Device) -> Finding:
        found = device.hal(self.name)
        state = _STATES[found.declared, found.registered]
        there = state if self.absent else _HEALTHY
        decided = self.presence(found.declared or found.registered, there, _STATES[False, False])
        if decided:
            return decided
        if found.declared and self.version is not None and str(self.version) != found.version:
            wanted, seen = f"version {self.version}", f"version {found.version}"
            return failed(f"is declared with {seen}, expected {self.version}", expected=wanted, seen=seen)
        if found.passthrough:
            return skipped("declared as passthrough, so it never registers: check its library with [[file]]")
        if not found:
            return failed(state, expected=_HEALTHY, seen=state, cause=Cause.MISSING)
        if self.version is not None and not _serves_its_version(device, found):
            seen = f"declared with version {found.version}, but that version is not registered"
            return failed(seen, expected=_HEALTHY, seen=seen)
        declared = "declared" if self.version is None else f"declared with version {found.version}"
        if found.lazy:
            device.probe.evidence.notes.append(
                "a lazy HAL is not started for the check, so it may yet fail to start"
            )
        return passed(f"{declared} and {'lazy: idle until a client asks' if found.lazy else 'registered'}")


def _serves_its_version(device: Device, found: Hal) -> bool:
    """Return whether the declared version is served. A HIDL HAL registers each under a name of its own."""
    name = re.sub(r"@[0-9.]+::", f"@{found.version}::", found.name)
    return name == found.name or bool(device.hal(name))
