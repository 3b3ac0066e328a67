"""What [[process]] and [[init_service]] have in common."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from adbgate.android.processes import EarlyEnd, Process
from adbgate.android.selinux import enforced, selinux, spelled_like, type_of
from adbgate.model.cause import Cause
from adbgate.model.faults import Fault
from adbgate.model.finding import Finding, failed
from adbgate.session.probe import Probe
from adbgate.spec.fields import Label, Name, Natural, Seconds
from adbgate.spec.kind import PresenceKind, differs


class ProcessKind(PresenceKind):
    """A check of a process that may also say whom it runs as, and for how long it has run."""

    user: Name | Natural | None = None
    """Its user's name, such as system, or its uid."""
    domain: Label | None = None
    """Its SELinux type, such as system_server, or its whole context."""
    enforcing: Literal[True] | None = None
    """SELinux enforces its policy on it: neither its domain nor the device is permissive."""
    stable_for: Seconds | None = None
    """The same process has run for at least this many seconds. The check waits if need be."""

    @property
    def asserts_identity(self) -> bool:
        """Whether the table sets `user`, `domain` or `enforcing`."""
        return self.user is not None or self.domain is not None or self.enforcing is not None

    def wrong_identity(self, probe: Probe, process: Process) -> Iterator[Finding | None]:
        """Yield a FAIL for each of its pids that runs as another user, in another domain, or unconfined."""
        # Users come first, so that a hidden domain does not hide a wrong user.
        expected = None if self.user is None else str(self.user)
        for owner in process.owners:
            what, seen = ("uid", str(owner.uid)) if str(self.user).isdecimal() else ("user", owner.user)
            yield differs(what, expected, seen)
        if self.domain is not None:
            for context in process.contexts:
                yield differs("domain", self.domain, spelled_like(self.domain, context))
        if self.enforcing:
            yield from _not_enforced(probe, process)

    def too_young(self, wait: Callable[[float], EarlyEnd | None]) -> Finding | None:
        """Wait until the process is `stable_for` seconds old, and return a FAIL if it ends first."""
        end = wait(self.stable_for) if self.stable_for else None
        if end is None:
            return None
        when = "is gone already" if end.age is None else f"ended within {end.age:.1f} s of its start"
        expected, seen = f"the same process for {self.stable_for:g} s", f"pid {end.pid} {when}"
        finding = failed(f"does not stay up: {seen}", expected=expected, seen=seen, cause=Cause.CRASHED)
        return replace(finding, faults=(Fault(finding.message, (finding.message,), expected),))

    def asserted(self) -> str:
        """Return the words that these keys add to a passing result."""
        user = "" if self.user is None else f" as {self.user}"
        domain = "" if self.domain is None else f" in {self.domain}"
        stable = "" if self.stable_for is None else f", stable for {self.stable_for:g} s"
        return user + domain + (", with SELinux enforcing" if self.enforcing else "") + stable


def _not_enforced(probe: Probe, process: Process) -> Iterator[Finding]:
    """Yield a FAIL if the device or the process's domain is permissive."""
    mode = selinux(probe).mode
    if mode != "enforcing":
        yield failed(f"is running, but SELinux is {mode} on the device", expected="enforcing", seen=mode)
        return
    for context in process.contexts:
        if not enforced(probe, context):
            message = f"is running in {type_of(context)}, which is a permissive domain"
            yield failed(message, expected="enforcing", seen="permissive")
