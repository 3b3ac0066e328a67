from typing import Annotated

from pydantic import AfterValidator

from adbgate.android.services import BEFORE_THE_REGISTRY, check_binder_name, in_registry, service_queries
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

    @property
    def _shares_the_list(self) -> bool:
        """A table that polls, or asks more than presence, is better served by a lookup of its own."""
        return not self.absent and self.descriptor is None and self.within is None

    def first_queries(self) -> Queries:
        return [BEFORE_THE_REGISTRY] if self._shares_the_list else service_queries(self.name)

    def check(self, device: Device) -> Finding:
        if self._shares_the_list and in_registry(device.probe, self.name):
            return passed("registered")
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
