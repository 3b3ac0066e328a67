import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from adbgate.android.hals import Hal
from adbgate.android.vintf import check_hal_name, is_native, name_parts
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.spec.fields import shaped
from adbgate.spec.kind import PresenceKind, broken, first_of

_HEALTHY = "declared and registered"
_STATES = {
    (True, True): _HEALTHY,
    (True, False): "declared in the VINTF manifest, but not registered",
    (False, True): "registered, but not declared in the VINTF manifest",
    (False, False): "not declared in the VINTF manifest, and not registered",
}


class HalCheck(PresenceKind):
    """A HAL is declared in the VINTF manifest, and is registered."""

    name: Annotated[str, AfterValidator(check_hal_name)]
    """AIDL: PACKAGE.INTERFACE/INSTANCE. HIDL: PACKAGE@1.0::INTERFACE/INSTANCE. Native: NAME@1.0/INSTANCE."""
    version: (
        Annotated[int, Field(ge=1)] | Annotated[str, shaped(r"[0-9]{1,9}(\.[0-9]{1,9})?", "a version")] | None
    ) = None
    """The version that the manifest declares: such as 2 for AIDL, and "1.1" for HIDL."""
    lazy: bool = False
    """It may also be idle, if init would start it on demand. It is not started, so that stays unproven."""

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
        return first_of(device.probe, self._findings(device, found, state))

    def _findings(self, device: Device, found: Hal, state: str) -> Iterator[Finding]:
        if found.declared and self.version is not None and str(self.version) != found.version:
            wanted, seen = f"version {self.version}", f"version {found.version}"
            yield failed(f"is declared with {seen}, expected {self.version}", expected=wanted, seen=seen)
        yield self._judge_serving(device, found, state)

    def _judge_serving(self, device: Device, found: Hal, state: str) -> Finding:
        if found.voided_by:
            seen = f"declared, but Android rejects the whole VINTF manifest: {found.voided_by}"
            return broken(failed(seen, expected=_HEALTHY, seen=seen))
        if found.passthrough:
            kind = "native" if is_native(found.name) else "passthrough"
            return skipped(f"declared as {kind}, so it never registers: check its library with [[file]]")
        if not _is_served(found):
            return broken(failed(state, expected=_HEALTHY, seen=state, cause=Cause.MISSING))
        served = found if self.version is None else _at_declared_version(device, found)
        if not _is_served(served):
            seen = f"declared with version {found.version}, but that version is not registered"
            return broken(failed(seen, expected=_HEALTHY, seen=seen))
        declared = "declared" if self.version is None else f"declared with version {found.version}"
        if not (found.lazy or served.lazy):
            return passed(f"{declared} and registered")
        if self.lazy:
            return passed(f"{declared} and lazy: idle until a client asks")
        return skipped(
            f"{declared} and idle, so nothing shows that it can start:"
            " have a client use it before this check, or set lazy = true"
        )


def _is_served(found: Hal) -> bool:
    """Return whether it is declared, and is registered or would be started on demand."""
    return found.declared and (found.registered or found.lazy)


def _at_declared_version(device: Device, found: Hal) -> Hal:
    """Return the HAL of the declared version. A HIDL HAL registers each under a name of its own."""
    name = re.sub(r"@[0-9.]+::", f"@{found.version}::", found.name)
    return found if name == found.name else device.hal(name)
