"""Restarts adbd with or without root, or reboots the device, and keeps the monitors in step."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from adbgate.android.clock import BOOT_ID
from adbgate.android.likely_causes import BOOT_TROUBLE
from adbgate.android.logs.stream import CAUGHT_UP
from adbgate.android.root import is_root, set_root
from adbgate.changes.set_up import SetUp
from adbgate.model.errors import ActionFailed, DeviceUnreachable, QueryFailed
from adbgate.session.check_run import finding_of, result_of
from adbgate.session.events import Emit
from adbgate.session.probe import Probe

if TYPE_CHECKING:
    from adbgate.monitors.monitored_device import MonitoredDevice

ROOT_SECONDS = 60
REBOOT_SECONDS = 240


class RootAndReboot:
    def __init__(self, device: "MonitoredDevice", emit: Emit) -> None:
        self._device = device
        self._session = device.session
        self._emit = emit
        self._keeps_root = False
        self.set_up = SetUp()

    @property
    def boot_id(self) -> str | None:
        return self._device.boot_id

    def set_root(
        self, probe: Probe, wanted: bool, timeout: float = ROOT_SECONDS, *, in_any_boot: bool = False
    ) -> None:
        """Restart adbd with or without root. Unless `in_any_boot`, the device must still be in the run's."""
        __tracebackhide__ = True
        with self._device.changes.making(probe, "root" if wanted else "unroot"):
            self._catch_up_with_the_log()
            set_root(probe, wanted, timeout)
            self._keeps_root = wanted
            if not in_any_boot:
                with probe.aside():
                    self._confirm_boot(probe)
            self._catch_up_with_the_log()

    def reboot(self, probe: Probe, timeout: float = REBOOT_SECONDS) -> None:
        """Reboot the device because the suite asks for it. Of its set-up, only root is kept."""
        __tracebackhide__ = True
        self.set_up = SetUp()
        self._session.properties.set_by_the_suite.clear()
        with probe.expecting_refusal(False):
            self._reboot(probe, timeout, is_asked_for=True)

    def reboot_for_own_ends(self, probe: Probe, timeout: float = REBOOT_SECONDS) -> None:
        """Reboot the device as a part of another action. No window moves, and the suite's set-up is kept."""
        __tracebackhide__ = True
        is_an_old_replay = self._session.transport.replays_earlier_release
        with probe.expecting_refusal(False):
            redos = [] if is_an_old_replay else self.set_up.in_force(replace(probe, shared=None))
            self._reboot(probe, timeout, is_asked_for=False)
            self._device.restorer.follow_reboot()
            for redo in redos:
                if redo.is_undone():
                    what = f"{redo.what}, again after the reboot"
                    with self._device.changes.making(probe, redo.action, what):
                        redo.make()

    def _reboot(self, probe: Probe, timeout: float, *, is_asked_for: bool) -> None:
        """Reboot the device. The old boot gets its closing look, and the new one its baseline checks."""
        __tracebackhide__ = True
        device, fresh = self._device, replace(probe, shared=None)
        with device.changes.making(probe, "reboot"):
            # Root from before the run is kept too, as that is the remedy which many a SKIP names.
            as_root = self._keeps_root or (
                not self._session.transport.replays_earlier_release and is_root(fresh)
            )
            old_boot = device.take_closing_look() or fresh.ask(BOOT_ID)
            self._reboot_and_wait(probe, old_boot, timeout)
            device.enter_new_boot(fresh, is_asked_for=is_asked_for)
            if as_root:
                device.note_identity(fresh)
                self._catch_up_with_the_log()
                set_root(fresh, True, ROOT_SECONDS)
                self._confirm_boot(fresh)
            device.check_new_boot()

    def _reboot_and_wait(self, probe: Probe, old_boot: str, timeout: float) -> None:
        """Reboot, and wait for the new boot. A failure fails the run, even if the check catches it."""
        from adbgate.monitors.boot_loop import BootLoop
        from adbgate.monitors.waiting import wait_until_ready

        session, follows_log = self._session, self._device.follows_log
        try:
            session.transport.reboot(session.options.query_timeout)
            with probe.listener.waiting(timeout):
                lack = wait_until_ready(session, timeout, lambda _: None, old_boot, follows_log=follows_log)
            if lack and not lack.may_last:
                raise DeviceUnreachable(lack.after(timeout))
        except QueryFailed as error:
            self._emit(result_of(Probe(session), finding_of(error), "run:reboot", "reboot"))
            raise
        except BootLoop as loop:
            self._emit(result_of(Probe(session), loop.finding, "run:reboot", "reboot"))
            probe.evidence.likely_causes += BOOT_TROUBLE
            raise ActionFailed(str(loop)) from None
        if lack:
            probe.evidence.notes.append(lack.note)

    def _confirm_boot(self, probe: Probe) -> None:
        boot_id = probe.ask(BOOT_ID)
        if self.boot_id not in (boot_id, None):
            raise ActionFailed(f"the device came back in another boot, {boot_id}")

    def _catch_up_with_the_log(self) -> None:
        """Catch up with the log stream, which ends with adbd. Doing so on each side keeps the gap short."""
        if self._session.log.is_followed:
            with suppress(QueryFailed):
                Probe(self._session, counts=False).ask(CAUGHT_UP)
