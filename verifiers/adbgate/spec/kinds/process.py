from adbgate.android.processes import pidof
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.session.query import Queries
from adbgate.spec.fields import ProcessName
from adbgate.spec.process_kind import ProcessKind


class ProcessCheck(ProcessKind):
    """A process is running."""

    # Given a path, pidof may need /proc/PID/exe, and says nothing when it may not read that.
    name: ProcessName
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
        return wrong or self.too_young(device.probe, found) or passed("running" + self.asserted())
