"""[[memory]]: the memory that a process uses."""

import re
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from adbgate._util.text import quote
from adbgate.android.dumpsys import whole_dump
from adbgate.android.processes import pidof, process
from adbgate.device import Device
from adbgate.model.errors import Garbled, Unobservable
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.probe import Probe, Sample
from adbgate.session.query import Answer, Queries, Query
from adbgate.session.truth import ambiguous
from adbgate.spec.fields import Name, shaped
from adbgate.spec.kind import PresenceKind

# Older releases label the summary's total "TOTAL:".
_TOTAL = re.compile(r" *+TOTAL(?: PSS)?: *+([0-9]{1,12})(?: .*)?")


@dataclass(frozen=True)
class Memory:
    process: str
    pid: int | None
    pss_kb: int | None
    """Of the largest process with this name. None when none is running."""

    __bool__ = ambiguous("running", "pss_kb")

    @property
    def running(self) -> bool:
        return self.pid is not None


def parse_meminfo(answer: Answer) -> int:
    """The total PSS, in kB."""
    totals = []
    for line in whole_dump(answer):
        if line.startswith(("No process found for: ", "Permission Denial: ")):
            raise Unobservable(f"cannot be measured: meminfo says {quote(line)}")
        if total := _TOTAL.fullmatch(line):
            totals.append(int(total[1]))
    if len(totals) != 1:
        raise Garbled(f"expected one TOTAL PSS, got {len(totals)}; {answer.complaint()}")
    if not answer.stdout_bytes.endswith(b"\n"):
        raise Garbled("the dump is cut short")
    if not totals[0]:
        raise Unobservable("cannot be measured: meminfo shows 0 kB, so it could not read the process")
    return totals[0]


def meminfo(pid: int) -> Query[int]:
    # Without --local, the dump calls into an app, which collects its garbage or, if frozen, times out.
    return Query(f"dumpsys meminfo --local {pid:d}", parse_meminfo)


def memory(probe: Probe, name: str) -> Memory:
    """The PSS of the largest process with this name."""
    sizes = {pid: probe.ask(meminfo(pid)) for pid in process(probe, name).pids}
    if not sizes:
        return Memory(name, None, None)
    largest = max(sizes, key=sizes.__getitem__)
    probe.evidence.samples.append(Sample(f"PSS of {name}", float(sizes[largest]), "kB"))
    return Memory(name, largest, sizes[largest])


class MemoryCheck(PresenceKind):
    """A process's PSS is within a budget."""

    naming = ("process", "max_pss_mb")

    process: Annotated[Name, shaped(r"[^/]+", "a process name: leave out the directory")]
    """The process's name. If several have it, each must be within the budget."""
    max_pss_mb: Annotated[float, Field(gt=0, le=2**20)]
    """The budget, in units of 1024 kB."""

    @model_validator(mode="after")
    def _not_absent(self) -> Self:
        if self.absent:
            raise ValueError("'absent = true' belongs in a [[process]] table")
        return self

    def subject(self) -> str:
        return f"memory of {self.process}"

    def first_queries(self) -> Queries:
        return [pidof(self.process)]

    def check(self, device: Device) -> Finding:
        used = device.memory(self.process)
        if decided := self.presence(used.running, "running", "not running"):
            return decided
        assert used.pss_kb is not None
        seen, budget = f"{used.pss_kb / 1024:.1f} MB ({used.pss_kb} kB)", f"{self.max_pss_mb:.10g} MB"
        if used.pss_kb <= self.max_pss_mb * 1024:
            return passed(f"is {seen} of PSS, within {budget}")
        return failed(f"is {seen} of PSS, over {budget}", expected=f"at most {budget}", seen=seen)
