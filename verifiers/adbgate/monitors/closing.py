"""The closing look: a check can itself crash the device, so nothing may be new since the start."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from adbgate.android.crashes.buffer import CRASHES
from adbgate.android.crashes.own_tools import UI_TOOL
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.processes import pidof
from adbgate.android.properties import getprop
from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed
from adbgate.model.finding import Finding, failed
from adbgate.monitors.crashes import crashed, crashes_hidden, ui_tool_crashed, unwaived
from adbgate.monitors.restarts import START_COUNT
from adbgate.session.probe import Probe

Comparison = Callable[[Probe, Probe], Finding | None]
"""Takes the answers from the start and from the end. It asks `before` first, so that a query
that has already failed is not sent again."""


def new_restart(before: Probe, now: Probe) -> Finding | None:
    was, count = getprop(before, START_COUNT), getprop(now, START_COUNT)
    # A first start is no restart: the device was still booting, and another line says so.
    if count == was or (was, count) == ("", "1"):
        return None
    return failed(
        "restarted during the run",
        expected=f"{START_COUNT} still {was or 'unset'}",
        seen=count or "unset",
        cause=Cause.CRASHED,
        command=f"getprop {START_COUNT}",
    )


def new_death(before: Probe, now: Probe) -> Finding | None:
    """The count grows only once the next system_server is well under way."""
    was = before.ask(pidof("system_server"))
    if not was or set(was) & set(pids := now.ask(pidof("system_server"))):
        return None
    seen = f"pid {pids[0]}" if pids else "not running"
    return failed("died during the run", expected=f"still pid {was[0]}", seen=seen, cause=Cause.CRASHED)


def new_crashes(before: Probe, now: Probe) -> Finding | None:
    """Compares records, not times: the device's clock may have been set back."""
    old, own = Counter(before.ask(CRASHES)), now.session.own_crashes
    new = [crash for crash in (Counter(now.ask(CRASHES)) - old).elements() if crash not in own]
    counted = unwaived(new, now)
    if of_the_build := [crash for crash in counted if crash.process != UI_TOOL]:
        return crashed(of_the_build, "during the run")
    return ui_tool_crashed(counted[0]) if counted else None


def new_silence(before: Probe, now: Probe) -> Finding | None:
    if silenced_by(before, CRASH_TAGS) or not (setting := silenced_by(now, CRASH_TAGS)):
        return None
    return crashes_hidden(setting)


COMPARISONS: dict[str, tuple[Comparison, ...]] = {
    "system_server": (new_restart, new_death),
    "crash buffer": (new_crashes, new_silence),
}


def remember_start(before: Probe) -> None:
    """Asks now what the comparisons will want of the start: at the end it would be too late."""
    for compare in (compare for group in COMPARISONS.values() for compare in group):
        with suppress(QueryFailed):  # It is on record, and fails the run.
            compare(before, before)


def rebooted(was: str, now: str) -> Finding:
    return failed("rebooted during the run", expected=f"boot id {was}", seen=now, cause=Cause.REBOOTED)
