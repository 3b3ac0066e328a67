"""The [[process]] table: its keys, and how they are judged."""

from typing import Annotated

from adbgate.android.processes import pidof
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.session.query import Queries
from adbgate.spec import stable_for
from adbgate.spec.fields import Name, shaped


class ProcessCheck(stable_for.StableFor):
    """A process is running."""

    # Given a path, pidof may need /proc/PID/exe, and says nothing when it may not read that.
    name: Annotated[Name, shaped(r"[^/]+", "a process name: leave out the directory")]
    """The program's name without its directory, or an app's process name."""

    def subject(self) -> str:
        return f"process {self.name}"

    def first_queries(self) -> Queries:
        return [pidof(self.name)]

    def check(self, device: Device) -> Finding:
        found = device.process(self.name)
        decided = self.presence(found.running, "running", "not running")
        if decided:
            return decided
        wrong = self.wrong_identity(device.probe, found) if self.asserts_identity else None
        return (
            wrong
            or self.too_young(device.probe, found)
            or passed("running" + self.identity() + self.stability())
        )
