"""The keys that say whom a process runs as, and how a file is labelled."""

from typing import Annotated

from adbgate.finding import Finding
from adbgate.queries.processes import Process
from adbgate.queries.selinux import CONTEXT, TYPE, spelled_like
from adbgate.spec.fields import Name, Natural, Text, shaped
from adbgate.spec.kind import Thing, differs

Label = Annotated[Text, shaped(f"{TYPE}|{CONTEXT}", "a SELinux type, or a whole context such as u:r:logd:s0")]


class RunsAs(Thing):
    user: Name | Natural | None = None
    """Its user's name, such as system, or its uid."""
    domain: Label | None = None
    """Its SELinux type, such as system_server, or its whole context."""

    @property
    def asserts_identity(self) -> bool:
        return self.user is not None or self.domain is not None

    def wrong_identity(self, process: Process) -> Finding | None:
        """Every pid must match. Users come first, so that a hidden domain does not hide a wrong user."""
        for owner in process.owners:
            by_number = str(self.user).isdecimal()
            seen = str(owner.uid) if by_number else owner.user
            if self.user is not None and (
                wrong := differs("uid" if by_number else "user", str(self.user), seen)
            ):
                return wrong
        if self.domain is not None:
            for owner in process.owners:
                if wrong := differs(
                    "domain", self.domain, spelled_like(self.domain, process.context_of(owner))
                ):
                    return wrong
        return None

    def identity(self) -> str:
        """The end of a passing line."""
        return f" as {self.user}" * (self.user is not None) + f" in {self.domain}" * (self.domain is not None)
