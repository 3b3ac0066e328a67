"""The crashes that are no fault of the build: those of adbgate's tools, and those that a suite expects."""

import threading
from typing import Any

from adbgate._util.text import shorten
from adbgate.android.clock import NOW
from adbgate.android.crashes.buffer import CRASHES, Crash, key_of
from adbgate.model.errors import QueryFailed
from adbgate.model.process_names import is_named, same_process
from adbgate.model.record import Command
from adbgate.session.probe import Probe
from adbgate.session.query import Query
from adbgate.session.session import Session
from adbgate.timestamps import MILLISECOND, SECOND

UI_TOOL = "uiautomator"
UI_TOOL_CRASHED = (
    f"{UI_TOOL} crashed, which is a test tool and not the build; an earlier run may have started it."
    f' Pass --since, or waive process = "{UI_TOOL}"'
)

_KILLED = range(129, 193)
"""The shell's statuses for a death by signal. A Java tool that crashes kills itself."""
_FOUNDATION = ("cat", "date", "getprop", "logcat", "pidof")
"""Every run rests on these. When one of them dies, the query has failed."""
_SLACK_NS = 5 * SECOND
_FILED_WITHIN_NS = 60 * SECOND


class ExcusedCrashes:
    """The crashes of one device that the run itself caused."""

    def __init__(self) -> None:
        self._crashes: dict[tuple[int, int], Crash] = {}
        self._lock = threading.Lock()

    def __contains__(self, crash: Crash) -> bool:
        return key_of(crash) in self._crashes

    def add(self, crash: Crash) -> None:
        """Leave this crash out of every later check."""
        self._crashes[key_of(crash)] = crash

    def explain(self, process: str, time_ns: int | None) -> bool:
        """Return whether one of these crashes left the trace that has this process and time."""
        return time_ns is not None and any(
            same_process(process, crash.process)
            and -_SLACK_NS <= time_ns - crash.first_ns <= _FILED_WITHIN_NS
            for crash in list(self._crashes.values())
        )

    def excuse(self, session: Session, query: Query[Any], command: Command) -> str:
        """Excuse the crash of the tool behind a query, and return why its check is SKIP.

        Return "" unless the tool has died, and the crash buffer shows why.
        """
        program = query.command.partition(" ")[0].rpartition("/")[2]
        if command.status not in _KILLED or query.from_suite or program in _FOUNDATION:
            return ""
        explaining = Probe(session, counts=False)
        try:
            began_ns = explaining.ask(NOW) - command.duration_ms * MILLISECOND - _SLACK_NS
            crashes = explaining.ask(CRASHES)
        except QueryFailed:
            return ""
        with self._lock:
            # One death excuses one crash. pm, am, settings and the like are scripts around cmd.
            for crash in reversed(crashes):
                is_ours = is_named(crash.process, program) or is_named(crash.process, "cmd")
                if is_ours and crash.first_ns >= began_ns and crash not in self:
                    self.add(crash)
                    return f"cannot be seen: adbgate's own tool crashed, {shorten(crash.headline, 400)}"
        return ""
