from collections.abc import Iterator
from functools import partial

from adbgate.android.init_services import known_state
from adbgate.android.processes import Process, early_end, pidof
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, passed, skipped
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.spec.fields import ProcessName
from adbgate.spec.kind import first_of
from adbgate.spec.process_kind import ProcessKind


class ProcessCheck(ProcessKind):
    """A process is running."""

    name: ProcessName
    """The program's name without its directory, or an app's process name."""

    def subject(self) -> str:
        return f"process {self.name}"

    def first_queries(self) -> Queries:
        return [pidof(self.name)]

    def check(self, device: Device) -> Finding:
        found = device.process(self.name)
        if not found.running and self.if_missing == "n/a":
            state = known_state(device.probe, self.name)
            # A service that is running may run a program of another name.
            if state not in ("", "running"):
                why = f"not running, though this build has it: its init service is {state}"
                return skipped(
                    f"{why}; if that is meant, check it with [[init_service]]", cause=Cause.IN_DOUBT
                )
        decided = self.presence(found.running, "running", "not running")
        return decided or first_of(device.probe, self._findings(device.probe, found))

    def _findings(self, probe: Probe, found: Process) -> Iterator[Finding | None]:
        if self.asserts_identity:
            yield from self.wrong_identity(probe, found)
        yield self.too_young(partial(early_end, probe, found.pids))
        yield passed("running" + self.asserted())
