from typing import Annotated

from pydantic import AfterValidator

from adbgate.android.services import SERVICES, check_binder_name
from adbgate.device import Device
from adbgate.model.finding import Finding, passed, skipped
from adbgate.spec.fields import OneLine
from adbgate.spec.kind import PresenceKind, differs


class ServiceCheck(PresenceKind):
    """A Binder service is registered."""

    always_asks = [SERVICES]

    name: Annotated[str, AfterValidator(check_binder_name)]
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
