"""Is system_server running, and has it stayed up? sys.boot_completed stays 1 when it dies."""

import re
from dataclasses import dataclass

from adbgate._util.text import counted, quote
from adbgate.android.likely_causes import BOOT_TROUBLE
from adbgate.android.processes import pidof
from adbgate.android.properties import PROPERTIES, getprop
from adbgate.android.window import not_begun, window
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.monitors.monitor import Monitor
from adbgate.session.failures import Suspect
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.timestamps import MILLISECOND

START_COUNT = "sys.system_server.start_count"
START_ELAPSED = "sys.system_server.start_elapsed"

_SHOW_COUNT = f"getprop {START_COUNT}"
_PIDS = pidof("system_server")
_SUSPECT = Suspect("system_server")


ServerState = tuple[str, tuple[int, ...]]
"""The count of starts, and the pids."""


def state_of_system_server(probe: Probe) -> ServerState:
    return getprop(probe, START_COUNT), probe.ask(_PIDS)


@dataclass
class ExpectedRestarts:
    """Kept in `Session.state`."""

    in_this_boot: int = 0


class RestartMonitor(Monitor):
    subject = "system_server"

    def queries(self, probe: Probe) -> Queries:
        return PROPERTIES, _PIDS

    def start(self, probe: Probe) -> None:
        self._count, self._pids = state_of_system_server(probe)

    def excuse(self, before: ServerState, after: ServerState) -> None:
        """A restart that came earlier stays unexcused."""
        if before[0] == self._count and set(before[1]) & set(self._pids):
            self._count, self._pids = after

    def baseline(self, probe: Probe) -> Finding:
        return system_server_stable(probe)

    def finish(self, probe: Probe) -> Finding | None:
        probe.evidence.suspects.append(_SUSPECT)
        was, count = self._count, getprop(probe, START_COUNT)
        # A first start is no restart: the device was still booting, and another line says so.
        if count != was and (was, count) != ("", "1"):
            return failed(
                "restarted during the run",
                expected=f"{START_COUNT} still {was or 'unset'}",
                seen=count or "unset",
                cause=Cause.CRASHED,
                command=_SHOW_COUNT,
            )
        # The count grows only once the next system_server is well under way.
        if not self._pids or set(self._pids) & set(pids := probe.ask(_PIDS)):
            return None
        seen = f"pid {pids[0]}" if pids else "not running"
        return failed(
            "died during the run", expected=f"still pid {self._pids[0]}", seen=seen, cause=Cause.CRASHED
        )


def system_server_stable(probe: Probe) -> Finding:
    probe.evidence.suspects.append(_SUSPECT)
    pids = probe.ask(_PIDS)
    if not pids:
        probe.evidence.likely_causes += BOOT_TROUBLE
        return failed("not running", expected="a process id", seen="none", cause=Cause.MISSING)
    running = "pid = " + " ".join(map(str, pids))
    count = getprop(probe, START_COUNT)
    if not count:
        return skipped(
            f"{running}, but restarts cannot be seen: {START_COUNT} is not set", command=_SHOW_COUNT
        )
    if not re.fullmatch("[1-9][0-9]{0,8}", count):
        return _unreadable(START_COUNT, count)
    restarts = int(count) - 1 - probe.session.state(ExpectedRestarts).in_this_boot
    if restarts <= probe.options.allow_restarts:
        return passed(running)
    if (period := window(probe)).since_ns is not None:
        elapsed = getprop(probe, START_ELAPSED)
        if not re.fullmatch("[0-9]{1,19}", elapsed):
            return _unreadable(START_ELAPSED, elapsed)
        if not period.holds(period.boot_ns + int(elapsed) * MILLISECOND):
            why = not_begun(probe, period)
            return skipped(f"{running}, but its restarts cannot be placed: {why}") if why else passed(running)
    probe.evidence.likely_causes += BOOT_TROUBLE
    return failed(
        f"restarted {counted(restarts, 'time')} in this boot"
        f" (if that was on purpose, pass --allow-restarts={restarts})",
        expected=f"{START_COUNT} at most {probe.options.allow_restarts + 1}",
        seen=count,
        cause=Cause.CRASHED,
        command=_SHOW_COUNT,
    )


def _unreadable(name: str, value: str) -> Finding:
    message = f"query failed: {name} is {quote(value)}"
    return failed(
        message, expected="a number", seen=quote(value), cause=Cause.QUERY_FAILED, command=f"getprop {name}"
    )
