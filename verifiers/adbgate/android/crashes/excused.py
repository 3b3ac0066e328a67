"""The crashes that are no fault of the build: those of adbgate's tools, and those that a suite expects."""

import threading
from collections.abc import Sequence
from typing import Any

from adbgate._util.text import shorten
from adbgate.android.clock import NOW
from adbgate.android.crashes.accounting import SLACK_NS, as_fault, traces_of
from adbgate.android.crashes.buffer import CRASHES, Crash, Origin, key_of
from adbgate.model.errors import QueryFailed
from adbgate.model.excuses import Excuse, match
from adbgate.model.faults import Fault, Sort
from adbgate.model.process_names import is_named
from adbgate.model.record import Command
from adbgate.session.probe import Probe
from adbgate.session.query import Query
from adbgate.session.session import Session
from adbgate.timestamps import MILLISECOND

UI_TOOL = "uiautomator"
UI_TOOL_CRASHED = (
    f"{UI_TOOL} crashed, which is a test tool and not the build; an earlier run may have started it."
    f' Pass --since, or waive process = "{UI_TOOL}"'
)

_KILLED = range(129, 193)
"""The shell's statuses for a death by signal. A Java tool that crashes kills itself."""
_FOUNDATION = ("cat", "date", "getprop", "logcat", "pidof")
"""Every run rests on these. When one of them dies, the query has failed."""


class ExcusedCrashes:
    """The crashes of one device that the run itself caused."""

    def __init__(self) -> None:
        self.crashes: dict[tuple[int, int], Crash] = {}
        self._excuses: list[Excuse] = []
        self._lock = threading.Lock()

    def add(self, crash: Crash) -> None:
        """Leave this crash, and its traces, out of every later check."""
        self.crashes[key_of(crash)] = crash
        # It goes by its pid and time, since a dump that comes later changes its name.
        moment = crash.first_ns, crash.first_ns
        itself = Excuse({Sort.CRASH}, lambda one: one.pid == crash.pid, sources={Origin.LOG}, during=moment)
        self._excuses += itself, traces_of(crash)

    def cover(self, faults: Sequence[Fault], from_ns: int = 0) -> list[bool]:
        """Return, for each fault, whether it is one of these crashes or a trace of one.

        Only the crashes count that may still leave a trace at `from_ns`.
        """
        return [*map(bool, match(self._lasting_to(from_ns), faults))]

    def first_trace_ns(self, from_ns: int) -> int:
        """Return how far before `from_ns` those crashes may have left their traces."""
        return min([from_ns, *(excuse.during[0] for excuse in self._lasting_to(from_ns) if excuse.during)])

    def _lasting_to(self, time_ns: int) -> list[Excuse]:
        return [excuse for excuse in self._excuses if excuse.during and excuse.during[1] >= time_ns]

    def leave_out(self, crashes: Sequence[Crash]) -> list[Crash]:
        """Return the crashes that are not among these."""
        if not self._excuses:
            return list(crashes)
        covered = self.cover([*map(as_fault, crashes)])
        return [crash for crash, is_covered in zip(crashes, covered, strict=True) if not is_covered]

    def excuse(self, session: Session, query: Query[Any], command: Command) -> str:
        """Excuse the crash of the tool behind a query, and return why its check is SKIP.

        Return "" unless the tool has died, and the crash buffer shows why.
        """
        program = query.command.partition(" ")[0].rpartition("/")[2]
        if command.status not in _KILLED or query.from_suite or program in _FOUNDATION:
            return ""
        explaining = Probe(session, counts=False)
        try:
            began_ns = explaining.ask(NOW) - command.duration_ms * MILLISECOND - SLACK_NS
            crashes = explaining.ask(CRASHES)
        except QueryFailed:
            return ""
        with self._lock:
            # One death excuses one crash. pm, am, settings and the like are scripts around cmd.
            for crash in reversed(self.leave_out(crashes)):
                is_ours = is_named(crash.process, program) or is_named(crash.process, "cmd")
                if is_ours and crash.first_ns >= began_ns:
                    self.add(crash)
                    return f"cannot be seen: adbgate's own tool crashed, {shorten(crash.headline, 400)}"
        return ""
