from adbgate.android.properties import PROPERTIES
from adbgate.device import Device
from adbgate.model.applicability import SERVICE_STATE
from adbgate.model.finding import Finding
from adbgate.spec.fields import PropertyName
from adbgate.spec.value import Value


class PropertyCheck(Value):
    """A system property's value."""

    always_asks = [PROPERTIES]
    reads_as_unset = {"": "an empty property is an unset one"}

    name: PropertyName

    @property
    def tells_variants_apart(self) -> bool:
        return SERVICE_STATE not in self.name

    def subject(self) -> str:
        return f"property {self.name}"

    def check(self, device: Device) -> Finding:
        return self.judge(device.getprop(self.name) or None)
