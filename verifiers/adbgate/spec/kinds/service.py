from typing import Annotated

from adbgate.android.services import NAME, SERVICES
from adbgate.device import Device
from adbgate.model.finding import Finding, passed, skipped
from adbgate.spec.fields import OneLine, shaped
from adbgate.spec.kind import PresenceKind, differs


class ServiceCheck(PresenceKind):
    """A Binder service is registered."""

    always_asks = [SERVICES]

    name: Annotated[str, shaped(NAME, "a service name: letters, digits and _ - . /")]
    descriptor: OneLine | None = None
    """Its interface, such as android.os.ISidebar."""

    def subject(self) -> str:
        return f"service {self.name}"

    def check(self, device: Device) -> Finding:
        service = device.service(self.name)
        decided = self.presence(service.registered, "registered", "not registered")
        if decided:
            return decided
        if self.descriptor and not service.descriptor:
            return skipped(
                "registered, but shows no descriptor: it has none, or the shell may not call it;"
                " use adb root, or leave out 'descriptor'"
            )
        return differs("descriptor", self.descriptor, service.descriptor) or passed("registered")
