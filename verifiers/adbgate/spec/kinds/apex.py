from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from adbgate._util.text import quote
from adbgate.android.apexes import APEXES, Apex, check_apex_name
from adbgate.device import Device
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.kind import PresenceKind, broken, differs, first_of


class ApexCheck(PresenceKind):
    """An APEX is active."""

    always_asks = [APEXES]

    name: Annotated[str, AfterValidator(check_apex_name)]
    """The name of its folder under /apex, such as com.android.art."""
    version: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    """The active copy's version code."""
    factory: bool | None = None
    """True: the image's own copy is active. False: an update is."""

    def subject(self) -> str:
        return f"apex {self.name}"

    def check(self, device: Device) -> Finding:
        found = device.apex(self.name)
        there = "active" if found.active else "installed but not active"
        decided = self.presence(found.installed, there, "not installed")
        if decided:
            return decided
        if not found.active:
            return broken(failed(f"is {there}", expected="active", seen="not active"))
        return first_of(device.probe, self._findings(found))

    def _findings(self, found: Apex) -> Iterator[Finding | None]:
        origin = _origin(found.factory)
        # Judged first, because a stale update explains a wrong version.
        if self.factory not in (None, found.factory):
            expected = _origin(self.factory)
            message = f"is {origin}, expected {expected}: it runs from {quote(found.path or '')}"
            yield failed(message, expected=expected, seen=origin)
        yield differs("version", self.version, found.version)
        yield passed(f"active, version {found.version}, {origin}")


def _origin(factory: bool | None) -> str:
    return "the factory copy" if factory else "an update"
