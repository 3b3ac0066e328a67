from typing import Annotated

from pydantic import AfterValidator

from adbgate.android.services import check_binder_name, service_queries
from adbgate.device import Device
from adbgate.model.finding import Finding, passed, skipped
from adbgate.session.query import Queries
from adbgate.spec.fields import OneLine
from adbgate.spec.kind import PresenceKind, differs


class ServiceCheck(PresenceKind):
    """A Binder service is registered."""

    name: Annotated[str, AfterValidator(check_binder_name)]
    descriptor: OneLine | None = None
    """Its interface, such as android.os.ISidebar."""

    def subject(self) -> str:
        return f"service {self.name}"

    def first_queries(self) -> Queries:
        return service_queries(self.name)

    def check(self, device: Device) -> Finding:
        service = device.service(self.name)
        decided = self.presence(service.registered, "registered", "not registered")
        if decided:
            return decided
        if self.descriptor is None:
            return passed("registered")
        if not service.descriptor:
            advice = device.probe.session.root_access.advice("leave out 'descriptor'")
            return skipped(
                f"registered, but shows no descriptor: it has none, or the shell may not call it; {advice}"
            )
        return differs("descriptor", self.descriptor, service.descriptor) or passed("registered")
