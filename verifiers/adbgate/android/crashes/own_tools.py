"""adbgate's own tools are not the build: tells their crashes from all others."""

import threading
from collections.abc import Callable
from typing import Any

from adbgate.android.clock import NOW
from adbgate.android.crashes.buffer import CRASHES, Crash
from adbgate.session.query import Query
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


class OwnCrashes:
    """The crashes that adbgate's queries have caused on one device."""

    def __init__(self) -> None:
        self._crashes: dict[tuple[int, int], Crash] = {}
        self._lock = threading.Lock()

    def __contains__(self, crash: Crash) -> bool:
        return _key(crash) in self._crashes

    def left(self, process: str, time_ns: int | None) -> bool:
        """Whether a tombstone or dropbox entry of this process and time comes from one of them."""
        return time_ns is not None and any(
            _program(process) == _program(crash.process)
            and -_SLACK_NS <= time_ns - crash.first_ns <= _FILED_WITHIN_NS
            for crash in list(self._crashes.values())
        )

    def claim(self, query: Query[Any], duration_ms: int, ask: Callable[[Query[Any]], Any]) -> Crash | None:
        """Finds the crash of a query's tool that has just died. One death claims one crash at most."""
        # pm, am, settings and the like are scripts around cmd.
        programs = (_program(query.command), "cmd")
        began_ns = ask(NOW) - duration_ms * MILLISECOND - _SLACK_NS
        crashes: tuple[Crash, ...] = ask(CRASHES)
        with self._lock:
            for crash in reversed(crashes):
                if _program(crash.process) in programs and crash.first_ns >= began_ns and crash not in self:
                    self._crashes[_key(crash)] = crash
                    return crash
        return None


def own_tool_died(query: Query[Any], status: int | None) -> bool:
    return status in _KILLED and not query.from_suite and _program(query.command) not in _FOUNDATION


def _key(crash: Crash) -> tuple[int, int]:
    """The rest of a native crash's records may still be on their way."""
    return crash.pid, crash.first_ns


def _program(command: str) -> str:
    return command.partition(" ")[0].rpartition("/")[2]
