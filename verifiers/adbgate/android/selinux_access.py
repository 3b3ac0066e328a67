"""Asks whether the loaded SELinux policy allows an access. Asking provokes no denial."""

import re
from dataclasses import dataclass

from adbgate.android import selinux
from adbgate.android.files import names_in
from adbgate.session.probe import Probe

WORD = r"[a-z][a-z0-9_]{0,63}"


@dataclass(frozen=True)
class SELinuxAccess:
    """What the loaded policy says of one access. It is true when a rule allows it."""

    allowed: bool
    """A rule allows it, whatever the mode."""
    permissive: bool
    """The source's domain is permissive, so what no rule allows is only logged."""

    def __bool__(self) -> bool:
        return self.allowed


def selinux_access(probe: Probe, source: str, target: str, tclass: str, permission: str) -> SELinuxAccess:
    """Return the decision as `find_access` does, but raise Unobservable for an unknown name."""
    access = find_access(probe, source, target, tclass, permission)
    if isinstance(access, str):
        raise probe.cannot_see(f"cannot be judged: {access}")
    return access


def find_access(probe: Probe, source: str, target: str, tclass: str, permission: str) -> SELinuxAccess | str:
    """Return the policy's decision, or a sentence that says which of these names the policy lacks."""
    for label in (source, target):
        if not re.fullmatch(f"{selinux.TYPE}|{selinux.CONTEXT}", label, re.ASCII):
            raise ValueError(f"not an SELinux type or context: {label!r}")
    for word in (tclass, permission):
        if not re.fullmatch(WORD, word):
            raise ValueError(f"not an SELinux class or permission: {word!r}")
    # Only `associate` has a file's type for its source.
    source_role = "object_r" if permission == "associate" else "r"
    scontext = _context(probe, source, source_role)
    if not scontext:
        return _unknown(source, "domain" if source_role == "r" else "type")
    # The kernel refuses a transition to another role, whatever the rules say.
    as_domain = _context(probe, target, "r") if tclass == "process" else None
    tcontext = as_domain or _context(probe, target, "object_r")
    if not tcontext:
        return _unknown(target, "type")
    if not selinux.class_number(probe, f"{tclass}/index"):
        probe.suggest(tclass, lambda probe: names_in(probe, selinux.CLASSES))
        return f"the policy has no class {tclass}"
    number = selinux.class_number(probe, f"{tclass}/perms/{permission}")
    if not number:
        folder = f"{selinux.CLASSES}/{tclass}/perms"
        probe.suggest(permission, lambda probe: names_in(probe, folder))
        return f"the class {tclass} has no permission {permission}"
    decision = selinux.decision(probe, scontext, tcontext, tclass)
    return SELinuxAccess(decision.grants(number), decision.permissive)


def _context(probe: Probe, label: str, role: str) -> str | None:
    """Return a type's or context's whole context, or None when the policy does not accept it.

    At s0 on both sides, no MLS constraint stands in the way, so the rules alone decide.
    """
    return selinux.known_context(probe, label if ":" in label else f"u:{role}:{label}:s0")


def _unknown(label: str, what: str) -> str:
    if ":" in label:
        return f"the policy does not accept the context {label}"
    return f"the policy has no {what} {label}: it is not in this build, mistyped, or an attribute"
