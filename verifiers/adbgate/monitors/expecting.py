"""A crash or a restart that a suite causes on purpose. Each must happen once, and excuses only itself."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from adbgate._util.text import counted, shorten
from adbgate.android.crashes.buffer import CRASHES, Crash, awaits_dump, is_of, key_of
from adbgate.android.crashes.history import CrashHistory, note_suspects
from adbgate.android.logs.reading import mark
from adbgate.android.readiness import Lack, Readiness
from adbgate.model.errors import ActionFailed
from adbgate.model.excuses import Excuse
from adbgate.model.faults import Sort
from adbgate.monitors.boot_loop import MOST_RESTARTS
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.monitors.restarts import START_COUNT, keep_time_of_start, restart_into, state_of_system_server
from adbgate.session.probe import Probe

DUMP_SECONDS = 10
"""How long a native crash's dump may take to follow its first record. None may come."""
DEATH_SECONDS = 10
"""How long after its block system_server may take to die."""

_DEAD_SYSTEM = re.compile(r"(java\.lang\.RuntimeException: )?(android\.os\.)?DeadSystem(Runtime)?Exception\b")


@contextmanager
def expected_crash(probe: Probe, process: str, timeout: float) -> Iterator[None]:
    """Raise ActionFailed unless the process crashes once inside the block, and excuse that crash."""
    __tracebackhide__ = True
    start, excused = mark(probe), probe.session.excused_crashes
    # The dump of a crash from before the block may still be on its way.
    so_far = CrashHistory(probe).streamed(with_excused=True)
    earlier = {crash.pid for crash in so_far if crash.kind == "native"}
    yield

    def new_crashes() -> list[Crash]:
        return [crash for crash in CrashHistory(probe, start).streamed() if crash.pid not in earlier]

    def named(found: list[Crash]) -> list[Crash]:
        return [crash for crash in found if is_of(crash, process)]

    found = probe.poll(new_crashes, lambda found: bool(named(found)), timeout)
    if any(map(awaits_dump, named(found))):
        # Its tombstone will bear the name that the dump gives.
        patience = min(DUMP_SECONDS, timeout)
        found = probe.poll(new_crashes, lambda found: not any(map(awaits_dump, named(found))), patience)
    ours = named(found)
    if len(ours) == 1:
        excused.add(ours[0])
        return
    note_suspects(probe, found[:1])
    if ours:
        raise ActionFailed(f"it crashed {len(ours)} times, and once was expected")
    error = CrashHistory(probe, start).gap_in_stream()
    if error:
        raise error
    hint = (
        f"{shorten(found[0].headline)} is another process" if found else "SIGKILL and SIGTERM leave no record"
    )
    raise ActionFailed(f"it did not crash within {timeout:g} s; {hint}")


@contextmanager
def expected_restart(monitored: MonitoredDevice, probe: Probe, timeout: float) -> Iterator[None]:
    """Raise ActionFailed unless system_server restarts once inside the block, and excuse that restart.

    The apps that were calling it crash with DeadSystemException, and are excused with it.
    """
    __tracebackhide__ = True
    before, boots = state_of_system_server(probe), monitored.boots
    if not before[0].isdecimal():
        raise probe.cannot_see(f"cannot count restarts: {START_COUNT} is not set")
    earlier = _dead_system_crashes(probe)
    keep_time_of_start(probe, int(before[0]))
    yield
    if monitored.boots != boots:
        raise ActionFailed("the device was rebooted, which is no restart of system_server")
    patience = min(DEATH_SECONDS, timeout)
    if probe.poll(lambda: state_of_system_server(probe), lambda now: now != before, patience) == before:
        raise ActionFailed("system_server did not restart")
    _wait_for_the_next_start(probe, before[0], timeout)
    after = state_of_system_server(probe)
    restarts = _restarts_between(before[0], after[0])
    if restarts != 1:
        raise ActionFailed(f"system_server restarted {counted(restarts, 'time')}, and once was expected")
    for key, crash in _dead_system_crashes(probe).items():
        if key not in earlier:
            probe.session.excused_crashes.add(crash)
    restart = restart_into(int(after[0]))
    probe.session.timeline.expected_restarts.append(Excuse({Sort.RESTART}, lambda one: one == restart))
    monitored.follow_system_server(before[1], after[1])


def _wait_for_the_next_start(probe: Probe, old_count: str, timeout: float) -> None:
    """Raise ActionFailed unless another system_server starts, and the device is then ready again."""
    __tracebackhide__ = True
    readiness = Readiness(probe.session)

    def of_system_server() -> Lack | None:
        if not probe.session.transport.replays_earlier_release:
            # A new system_server resets a phone's USB mode, such as file transfer, and adbd reconnects.
            probe.session.transport.pin(probe.options.query_timeout)
        count, pids = state_of_system_server(probe)
        restarts = _restarts_between(old_count, count)
        if restarts > MOST_RESTARTS:
            raise ActionFailed(
                f"system_server is in a loop: it restarted {restarts} times, and once was expected"
            )
        return Lack("system_server to come back") if count == old_count or not pids else None

    lack = probe.poll(lambda: readiness.attempt(of_system_server), lambda _: readiness.is_settled, timeout)
    if lack and not lack.may_last:
        raise ActionFailed(lack.after(timeout))
    if lack:
        probe.evidence.notes.append(lack.note)


def _restarts_between(old_count: str, count: str) -> int:
    return int(count) - int(old_count) if count.isdecimal() else 0


def _dead_system_crashes(probe: Probe) -> dict[tuple[int, int], Crash]:
    """Return the crashes of the apps that were calling a dead system_server, by `key_of`."""
    if probe.session.transport.replays_earlier_release:
        return {}
    return {
        key_of(crash): crash
        for crash in probe.ask(CRASHES)
        if _DEAD_SYSTEM.match(crash.cause) and not is_of(crash, "system_server")
    }
