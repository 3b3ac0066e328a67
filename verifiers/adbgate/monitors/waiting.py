"""Waits for a device to come up. No attempt counts: the checks that follow are the last one."""

from collections.abc import Callable
from dataclasses import replace

from adbgate._util.clock import timed_wait
from adbgate.android.clock import BOOT_ID
from adbgate.android.properties import BOOT_COMPLETED
from adbgate.android.services import PACKAGE_SERVICE_IS_UP
from adbgate.model.errors import AnotherDevice, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.session import Session

PAUSE = 0.5
SHORTEST_ATTEMPT = 2


def wait_until_up(
    session: Session,
    seconds: float,
    on_waiting: Callable[[str], None],
    old_boot: str = "",
    *,
    anew: bool = False,
) -> str:
    """Return "" once the device is up, on another boot than `old_boot`; or else what it still lacks.

    `on_waiting` is called with that after each attempt. Raise AnotherDevice, unless `anew` lets any device
    with the serial be the one.
    """
    with timed_wait() as elapsed:

        def timeout() -> float:
            return min(session.options.query_timeout, max(seconds - elapsed(), SHORTEST_ATTEMPT))

        while True:
            try:
                session.transport.pin(timeout(), anew=anew)
                lacking = _lacking(session, timeout, old_boot)
            except AnotherDevice:
                raise
            except QueryFailed as error:
                lacking = f"the device ({error.reason})"
            if not lacking:
                return ""
            waited = elapsed()
            if waited < seconds:
                on_waiting(lacking)
            if not session.transport.try_again("boot", waited, seconds, PAUSE):
                return lacking


def _lacking(session: Session, timeout: Callable[[], float], old_boot: str) -> str:
    probe = Probe(session, counts=False)
    if old_boot and probe.ask(replace(BOOT_ID, timeout=timeout())) == old_boot:
        return "a new boot"
    if probe.ask(replace(BOOT_COMPLETED, timeout=timeout())) != "1":
        return "the boot to complete"
    if not probe.ask(replace(PACKAGE_SERVICE_IS_UP, timeout=timeout())):
        return "the package service"
    return ""
