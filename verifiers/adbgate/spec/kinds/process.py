from functools import partial

from adbgate.android.processes import early_end, pidof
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
        wrong = wrong or self.too_young(partial(early_end, device.probe, found.pids))
        return wrong or passed("running" + self.asserted())
