"""The one mechanism by which a fault is let pass: a waiver, a known failure, or what a suite expects."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from adbgate.model.faults import Fault, Sort


@dataclass(frozen=True, eq=False)
class Excuse:
    """Says which faults may pass: what they are, where and when they show, and how many."""

    sorts: Collection[Sort]
    names: Callable[[Fault], bool]
    """Tells whether a fault is of the process, the rule or the check that the excuse names."""
    text: str | None = None
    """What a fault must hold, in what was seen."""
    sources: Collection[str] | None = None
    pid: int = 0
    """A fault that gives a pid must give this one."""
    during: tuple[int, int] | None = None
    """The first and last nanosecond, on the device's clock."""
    once: bool = False
    """It covers only the earliest fault in each source."""

    def fits(self, fault: Fault) -> bool:
        """Return whether it may cover this fault, leaving aside when and how often."""
        return (
            fault.sort in self.sorts
            and (self.sources is None or fault.source in self.sources)
            and (not self.pid or fault.pid in (0, self.pid))
            and self.names(fault)
            and (self.text is None or fault.holds(self.text))
        )


def match(excuses: Iterable[Excuse], faults: Sequence[Fault]) -> list[list[Excuse]]:
    """Return, for each fault, the excuses that cover it."""
    # A soak has thousands of both, so an excuse looks only at the faults of its own time.
    in_order = sorted((math.inf if one.time_ns is None else one.time_ns, at) for at, one in enumerate(faults))
    times = [time for time, _ in in_order]
    covering: list[list[Excuse]] = [[] for _ in faults]
    for excuse in sorted(excuses, key=lambda excuse: excuse.during or ()):
        first, last = excuse.during or (-math.inf, math.inf)
        used: set[str] = set()
        for _, at in in_order[bisect_left(times, first) : bisect_right(times, last)]:
            fault = faults[at]
            is_spent = excuse.once and (fault.source in used or covering[at])
            if not is_spent and excuse.fits(fault):
                used.add(fault.source)
                covering[at].append(excuse)
    return covering


@dataclass(eq=False)
class Demand:
    """What an `expect_*` call demands of its block. A check cannot pass while one is unmet."""

    action: str
    kills: bool = True
    """Whether the block is meant to end a process, so that a call inside it may get no answer."""
    is_entered: bool = False
    is_left: bool = False
    is_made: bool = False

    def __enter__(self) -> None:
        self.is_entered = True

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.is_left, self.is_made = True, error is None

    def unmet(self, *, at_the_end: bool) -> str:
        """Return why the demand was not made, or "". Until the end, an open block may yet make it."""
        if not self.is_entered:
            return f"{self.action} was called without `with`, so it checked nothing"
        if not self.is_made and (self.is_left or at_the_end):
            return f"the block of {self.action} did not run to its end, so it checked nothing"
        return ""
