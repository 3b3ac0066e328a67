from dataclasses import replace
from typing import Annotated

from pydantic import Field

from adbgate.android.processes import pidof
from adbgate.device import Device
from adbgate.model.faults import Fault
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.query import Queries
from adbgate.spec.fields import ProcessName
from adbgate.spec.kind import PresenceKind


class MemoryCheck(PresenceKind):
    """A process's PSS is within a budget."""

    naming = ("process", "max_pss_mb")
    without_a_value = "so it has no size: to ask whether it runs, use `process`"

    process: ProcessName
    """The process's name. If several have it, each must be within the budget."""
    max_pss_mb: Annotated[float, Field(gt=0, le=2**20)]
    """The budget, in units of 1024 kB."""

    def _refuse_bad_input(self) -> None:
        if self.absent:
            raise ValueError("'absent = true' belongs in a [[process]] table")

    def subject(self) -> str:
        return f"memory of {self.process}"

    def first_queries(self) -> Queries:
        return [pidof(self.process)]

    def check(self, device: Device) -> Finding:
        used = device.memory(self.process)
        decided = self.presence(used.running, "running", "not running")
        if decided:
            return decided
        assert used.pss_kb is not None
        seen, budget = f"{used.pss_kb / 1024:.1f} MB ({used.pss_kb} kB)", f"{self.max_pss_mb:.10g} MB"
        if used.pss_kb <= self.max_pss_mb * 1024:
            return passed(f"is {seen} of PSS, within {budget}")
        finding = failed(f"is {seen} of PSS, over {budget}", expected=f"at most {budget}", seen=seen)
        # The amount is never the same twice, so a known failure has only the word to go by.
        return replace(finding, faults=(Fault(finding.message, (seen, "over"), finding.expected),))
