from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from pydantic import AfterValidator

from adbgate.android.init_services import InitService, check_service_name, confirm_undefined, early_end_of
from adbgate.device import Device
from adbgate.model.applicability import SERVICE_STATE
from adbgate.model.finding import Finding, passed
from adbgate.session.probe import Probe
from adbgate.spec.fields import Text
from adbgate.spec.kind import broken, differs, first_of
from adbgate.spec.process_kind import ProcessKind


class InitServiceCheck(ProcessKind):
    """A service of init is in a given state."""

    name: Annotated[Text, AfterValidator(check_service_name)]
    """The word after `service` in its .rc file."""
    state: Literal["running", "stopped", "stopping", "restarting"] = "running"
    """A one-shot service that has finished is stopped."""

    def _refuse_bad_input(self) -> None:
        keys = sorted(self.given() & {"user", "domain", "enforcing", "stable_for"})
        if keys and self.state != "running":
            raise ValueError(f"{keys[0]!r} needs a running service, but 'state' is {self.state!r}")

    def subject(self) -> str:
        return f"init service {self.name}"

    def check(self, device: Device) -> Finding:
        service = device.init_service(self.name)
        if service.state is None and (self.absent or self.if_missing == "n/a"):
            confirm_undefined(device.probe, self.name)
        there = service.state or self.state
        decided = self.presence(service.state is not None, there, "not defined or never started")
        wrong = decided or differs("state", self.state, service.state)
        if wrong and not decided and service.state != "running":
            return broken(wrong, f"if that is meant, ask the property {SERVICE_STATE}{self.name}")
        return wrong or first_of(device.probe, self._findings(device.probe, service))

    def _findings(self, probe: Probe, service: InitService) -> Iterator[Finding | None]:
        if self.asserts_identity:
            yield from self.wrong_identity(probe, service.process)
        yield self.too_young(partial(early_end_of, probe, service))
        yield passed(self.state + self.asserted())
