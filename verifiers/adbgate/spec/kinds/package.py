from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from adbgate._util.text import quote
from adbgate.android.packages import Package, confirm_gone, confirm_not_installed, package_queries
from adbgate.device import Device
from adbgate.model.faults import Fault
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.query import Queries
from adbgate.spec.fields import Name, Natural, OneLine, PackageName
from adbgate.spec.kind import PresenceKind, differs, first_of


class PackageCheck(PresenceKind):
    """A package is installed and enabled for a user."""

    naming = ("name", "user")

    name: PackageName
    user: Natural | None = None
    """In place of the current user."""
    enabled: bool = True
    """False: it must be installed, and disabled."""
    version_code: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    version_name: OneLine | None = None
    privileged: bool | None = None
    """Whether Android treats it as a privileged app."""
    granted: Annotated[list[Name], Field(min_length=1)] | None = None
    """Full names of permissions that it must hold. It may hold others."""
    shadowed: bool | None = None
    """Whether a copy in /data runs in place of the system image's."""

    def subject(self) -> str:
        return f"package {self.name}" + ("" if self.user is None else f" (user {self.user})")

    def first_queries(self) -> Queries:
        return package_queries(self.user)

    def check(self, device: Device) -> Finding:
        package = device.package(self.name, user=self.user)
        whose = f"for user {package.user}"
        is_disabled = package.installed and not package.enabled
        there = f"installed but disabled {whose}" if is_disabled else f"installed {whose}"
        if not package.installed and (self.absent or self.if_missing == "n/a"):
            confirm_gone(device.probe, self.name, self.user)
        elif not package.installed:
            confirm_not_installed(device.probe, self.name, self.user)
        decided = self.presence(package.installed, there, f"not installed {whose}")
        return decided or first_of(device.probe, self._findings(package, whose, there))

    def _findings(self, package: Package, whose: str, there: str) -> Iterator[Finding | None]:
        if package.enabled != self.enabled:
            expected, seen = ("enabled", "disabled") if self.enabled else ("disabled", "enabled")
            yield failed(f"is {seen} {whose}, expected {expected}", expected=expected, seen=seen)
        # These come before the version: a stale copy explains a wrong one.
        for key, wanted in (("shadowed", self.shadowed), ("privileged", self.privileged)):
            if wanted is not None and getattr(package, key) != wanted:
                expected, seen = (key, f"not {key}") if wanted else (f"not {key}", key)
                yield failed(f"is {seen}: it runs from {quote(package.path)}", expected=expected, seen=seen)
        if self.version_code is not None or self.version_name is not None:
            yield differs("version code", self.version_code, package.version_code)
            yield differs("version name", self.version_name, package.version_name or "")
        yield self._permissions(package)
        yield passed(there)

    def _permissions(self, package: Package) -> Finding | None:
        lacking = sorted(set(self.granted) - package.granted) if self.granted else []
        if not lacking:
            return None
        listed = ", ".join(lacking)
        finding = failed(f"is not granted {listed}", expected=f"{listed} granted", seen="not granted")
        faults = (Fault(finding.message, ("not granted", name), "granted") for name in lacking)
        return replace(finding, faults=tuple(faults))
