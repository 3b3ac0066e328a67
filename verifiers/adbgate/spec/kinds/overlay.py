from typing import Annotated

from pydantic import AfterValidator

from adbgate.android.overlays import Overlay, check_overlay_name, overlays
from adbgate.android.packages import CURRENT_USER
from adbgate.device import Device
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.query import Queries
from adbgate.spec.fields import Natural, PackageName
from adbgate.spec.kind import PresenceKind, broken, differs, first_of


class OverlayCheck(PresenceKind):
    """A runtime resource overlay is installed and enabled for a user."""

    naming = ("name", "user")

    name: Annotated[str, AfterValidator(check_overlay_name)]
    """Its package, or PACKAGE:NAME for a fabricated overlay."""
    user: Natural | None = None
    """In place of the current user."""
    enabled: bool = True
    """False: it must be installed, fit to apply, and switched off."""
    target: PackageName | None = None
    """The package whose resources it replaces."""

    def subject(self) -> str:
        return f"overlay {self.name}" + ("" if self.user is None else f" (user {self.user})")

    def first_queries(self) -> Queries:
        return [CURRENT_USER if self.user is None else overlays(self.user)]

    def check(self, device: Device) -> Finding:
        found = device.overlay(self.name, self.user)
        whose = f"for user {found.user}"
        decided = self.presence(found.installed, f"installed {whose}", f"not installed {whose}")
        if decided:
            return decided
        findings = differs("target", self.target, found.target), self._judge_state(found, whose)
        return first_of(device.probe, findings)

    def _judge_state(self, found: Overlay, whose: str) -> Finding:
        expected = "enabled" if self.enabled else "disabled"
        if found.state == "broken":
            message = f"is installed {whose}, but cannot be applied to {found.target}"
            return broken(failed(message, expected=expected, seen="broken"))
        if found.state != expected:
            message = f"is {found.state} {whose}, expected {expected}"
            return failed(message, expected=expected, seen=str(found.state))
        return passed(f"{expected} {whose}, on {found.target}")
