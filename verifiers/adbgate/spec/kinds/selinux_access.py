"""[[selinux_access]]: whether the loaded policy allows something. Asking provokes no denial."""

import re
from dataclasses import dataclass
from typing import Annotated

from adbgate._util.nearest import similar_names
from adbgate.android import selinux
from adbgate.android.files import names_in
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.spec.fields import Text, shaped
from adbgate.spec.kind import BundledKind
from adbgate.spec.runs_as import Label

WORD = r"[a-z][a-z0-9_]{0,63}"


@dataclass(frozen=True)
class SELinuxAccess:
    allowed: bool
    """A rule allows it, whatever the mode."""
    permissive: bool
    """The source's domain is permissive, so what no rule allows is only logged."""

    def __bool__(self) -> bool:
        return self.allowed


def selinux_access(probe: Probe, source: str, target: str, tclass: str, permission: str) -> SELinuxAccess:
    """`source` and `target` are types or whole contexts. Raises Unobservable for a name that is unknown."""
    if isinstance(access := _look_up(probe, source, target, tclass, permission), str):
        raise probe.cannot_see(f"cannot be judged: {access}")
    return access


def _look_up(probe: Probe, source: str, target: str, tclass: str, permission: str) -> SELinuxAccess | str:
    """The decision, or which of these names the policy lacks."""
    for label in (source, target):
        if not re.fullmatch(f"{selinux.TYPE}|{selinux.CONTEXT}", label, re.ASCII):
            raise ValueError(f"not an SELinux type or context: {label!r}")
    for word in (tclass, permission):
        if not re.fullmatch(WORD, word):
            raise ValueError(f"not an SELinux class or permission: {word!r}")
    # Only `associate` has a file's type for its source.
    source_role = "object_r" if permission == "associate" else "r"
    if not (scontext := _context(probe, source, source_role)):
        return _unknown(source, "domain" if source_role == "r" else "type")
    # The kernel refuses a transition to another role, whatever the rules say.
    as_domain = _context(probe, target, "r") if tclass == "process" else None
    if not (tcontext := as_domain or _context(probe, target, "object_r")):
        return _unknown(target, "type")
    if not selinux.class_number(probe, f"{tclass}/index"):
        probe.evidence.likely_causes.append(
            lambda probe: similar_names(tclass, names_in(probe, selinux.CLASSES))
        )
        return f"the policy has no class {tclass}"
    if not (number := selinux.class_number(probe, f"{tclass}/perms/{permission}")):
        folder = f"{selinux.CLASSES}/{tclass}/perms"
        probe.evidence.likely_causes.append(lambda probe: similar_names(permission, names_in(probe, folder)))
        return f"the class {tclass} has no permission {permission}"
    decision = selinux.decision(probe, scontext, tcontext, tclass)
    return SELinuxAccess(decision.grants(number), decision.permissive)


def _context(probe: Probe, label: str, role: str) -> str | None:
    """At s0 on both sides, no MLS constraint stands in the way, so the rules alone decide."""
    return selinux.known_context(probe, label if ":" in label else f"u:{role}:{label}:s0")


def _unknown(label: str, what: str) -> str:
    if ":" in label:
        return f"the policy does not accept the context {label}"
    return f"the policy has no {what} {label}: it is not in this build, mistyped, or an attribute"


class SELinuxAccessCheck(BundledKind):
    """The loaded SELinux policy allows an access, or does not."""

    source: Label
    """A domain, or a whole context."""
    target: Label
    """A type, or a whole context."""
    tclass: Annotated[Text, shaped(WORD, "one class, such as file")]
    permission: Annotated[Text, shaped(WORD, "one permission, such as read")]
    allowed: bool = True
    """false guards against a rule that is too wide."""

    def subject(self) -> str:
        return f"access of {self.source} to {self.target}:{self.tclass} {self.permission}"

    def first_queries(self) -> Queries:
        return [] if ":" in self.source else [selinux.name_query(self.source, domain=True)]

    def check(self, device: Device) -> Finding:
        access = _look_up(device.probe, self.source, self.target, self.tclass, self.permission)
        expected = "allowed" if self.allowed else "not allowed"
        if isinstance(access, str):
            if not self.allowed:
                return skipped(f"cannot be judged: {access}")
            return failed(f"not allowed: {access}", expected=expected, seen=access, cause=Cause.MISSING)
        seen = "allowed" if access.allowed else "not allowed"
        unenforced = "; the domain is permissive, so it is not stopped" if access.permissive else ""
        if access.allowed == self.allowed:
            return passed(seen if self.allowed else f"{seen}, as expected{unenforced}")
        if access.allowed:
            return failed("allowed, but should not be", expected=expected, seen=seen)
        device.probe.evidence.likely_causes.append(self._lead)
        return failed(f"{seen}{unenforced}", expected=expected, seen=seen)

    def _lead(self, probe: Probe) -> list[str]:
        source, target = (selinux.type_of(x) if ":" in x else x for x in (self.source, self.target))
        rules_alone = _look_up(probe, source, target, self.tclass, self.permission)
        if isinstance(rules_alone, SELinuxAccess) and rules_alone.allowed:
            return ["a rule allows it between these types, so the contexts' MLS levels or roles forbid it"]
        return [selinux.rule_as_lead(source, target, self.tclass, [self.permission])]
