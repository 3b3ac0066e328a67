from typing import Annotated

from pydantic import AfterValidator

from adbgate.android.features import FEATURES, check_feature_name
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.spec.fields import Natural, Text
from adbgate.spec.kind import PresenceKind, differs


class FeatureCheck(PresenceKind):
    """The device declares a system feature."""

    always_asks = [FEATURES]

    name: Annotated[Text, AfterValidator(check_feature_name)]
    """Such as android.hardware.wifi."""
    version: Natural | None = None
    """Its exact version. One that is declared without a version has 0."""

    @property
    def tells_variants_apart(self) -> bool:
        return True

    def subject(self) -> str:
        return f"feature {self.name}"

    def check(self, device: Device) -> Finding:
        found = device.feature(self.name)
        there = f"declared, version {found.version}" if found.version else "declared"
        return (
            self.presence(found.declared, there, "not declared")
            or differs("version", self.version, found.version)
            or passed(there)
        )
