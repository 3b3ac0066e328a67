from typing import Annotated

from pydantic import AfterValidator

from adbgate.android import selinux
from adbgate.android.selinux_access import SELinuxAccess, check_class, check_permission, find_access
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.spec.fields import Label, Text
from adbgate.spec.kind import BundledKind, unsure


class SELinuxAccessCheck(BundledKind):
    """The loaded SELinux policy allows an access, or does not."""

    source: Label
    """A domain, or a whole context."""
    target: Label
    """A type, or a whole context."""
    tclass: Annotated[Text, AfterValidator(check_class)]
    permission: Annotated[Text, AfterValidator(check_permission)]
    allowed: bool = True
    """false guards against a rule that is too wide."""

    def subject(self) -> str:
        return f"access of {self.source} to {self.target}:{self.tclass} {self.permission}"

    def first_queries(self) -> Queries:
        return [] if ":" in self.source else [selinux.name_query(self.source, domain=True)]

    def check(self, device: Device) -> Finding:
        access = find_access(device.probe, self.source, self.target, self.tclass, self.permission)
        expected = "allowed" if self.allowed else "not allowed"
        if isinstance(access, str):
            if not self.allowed:
                return skipped(f"cannot be judged: {access}")
            failure = failed(f"not allowed: {access}", expected=expected, seen=access, cause=Cause.MISSING)
            return unsure(failure, f"cannot be judged: {access}")
        seen = "allowed" if access.allowed else "not allowed"
        unenforced = "; the domain is permissive, so it is not stopped" if access.permissive else ""
        if access.permissive and not (access.allowed or self.allowed):
            return skipped(f"{seen}{unenforced}: use a build whose policy enforces the domain")
        if access.allowed == self.allowed:
            return passed(seen if self.allowed else f"{seen}, as expected")
        if access.allowed:
            return failed("allowed, but should not be", expected=expected, seen=seen)
        device.probe.evidence.likely_causes.append(self._diagnose)
        return failed(f"{seen}{unenforced}", expected=expected, seen=seen)

    def _diagnose(self, probe: Probe) -> list[str]:
        """Name the missing rule, or say that the rule is there and the contexts forbid the access."""
        source, target = (selinux.type_of(x) if ":" in x else x for x in (self.source, self.target))
        rules_alone = find_access(probe, source, target, self.tclass, self.permission)
        if isinstance(rules_alone, SELinuxAccess) and rules_alone.allowed:
            return ["a rule allows it between these types, so the contexts' MLS levels or roles forbid it"]
        return [selinux.rule_as_lead(source, target, self.tclass, [self.permission])]
