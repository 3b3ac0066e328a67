from adbgate.android.settings import device_config_query
from adbgate.device import Device
from adbgate.model.finding import Finding
from adbgate.session.query import Queries
from adbgate.spec.fields import Name
from adbgate.spec.value import Value


class DeviceConfigCheck(Value):
    """A DeviceConfig value. For an aconfig flag, use [[flag]]."""

    naming = ("namespace", "name")
    reads_as_unset = {"null": "the device prints null for an unset value"}

    namespace: Name
    """Its namespace, such as activity_manager."""
    name: Name
    """Its key, such as max_cached_processes."""

    def subject(self) -> str:
        return f"device_config {self.namespace} {self.name}"

    def first_queries(self) -> Queries:
        return [device_config_query(self.namespace, self.name)]

    def check(self, device: Device) -> Finding:
        return self.judge(device.device_config(self.namespace, self.name))
