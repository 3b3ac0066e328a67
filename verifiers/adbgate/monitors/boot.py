"""Did the device finish booting, and is it still in that boot?"""

from dataclasses import dataclass

from adbgate._util.text import quote
from adbgate.android.clock import BOOT_ID
from adbgate.android.likely_causes import BOOT_TROUBLE
from adbgate.android.properties import BOOT_COMPLETED
from adbgate.model.cause import Cause
from adbgate.model.errors import AnotherDevice, DeviceUnreachable, QueryFailed
from adbgate.model.finding import Finding, failed, passed
from adbgate.session.probe import Probe
from adbgate.session.truth import ambiguous


class BootMonitor:
    """Fails the run when the device reboots.

    It starts first and finishes last, which puts every other answer inside the boot that it names.
    """

    subject = "device"

    def __init__(self) -> None:
        self.boot_ids: list[str] = []
        self.last_seen = ""
        """The boot id at the latest closing look; empty if that did not finish."""

    def start(self, probe: Probe) -> None:
        self.boot_ids.append(probe.ask(BOOT_ID))

    def finish(self, probe: Probe) -> Finding | None:
        """Fail if the boot id has changed, also when the reboot has ended the transport."""
        was, self.last_seen = self.boot_ids[-1], ""
        try:
            self.last_seen = probe.ask(BOOT_ID)
        except DeviceUnreachable as lost:
            # A reboot ends the transport, so only a new one can show that this is what happened.
            explaining = Probe(probe.session, counts=False)
            try:
                probe.session.transport.pin(probe.options.query_timeout)
                boot_id = explaining.ask(BOOT_ID)
            except AnotherDevice as error:
                if not error.boot_id:
                    lost.reason = error.reason
                boot_id = error.boot_id or was
            except QueryFailed:
                boot_id = was
            if boot_id == was:
                raise lost from None
            probe.evidence.replies = explaining.evidence.replies
            return rebooted(was, boot_id)
        return None if self.last_seen == was else rebooted(was, self.last_seen)


def rebooted(was: str, now: str) -> Finding:
    return failed("rebooted during the run", expected=f"boot id {was}", seen=now, cause=Cause.REBOOTED)


@dataclass(frozen=True)
class BootState:
    """Whether the device has finished booting."""

    completed: bool
    value: str
    """That of sys.boot_completed. Only "1" means completed."""

    __bool__ = ambiguous("completed")


def boot_state(probe: Probe) -> BootState:
    """Ask for sys.boot_completed by name: in the list of properties, another's value could pose as it."""
    value = probe.ask(BOOT_COMPLETED)
    if value != "1":
        probe.evidence.likely_causes += BOOT_TROUBLE
    return BootState(value == "1", value)


def judge_boot(boot: BootState) -> Finding:
    if boot.completed:
        return passed("= 1")
    return failed(
        f"= {quote(boot.value)}" if boot.value else "is not set: the device has not finished booting",
        expected="1",
        seen=quote(boot.value) if boot.value else "no value (--wait=SECONDS waits for a boot)",
        command=BOOT_COMPLETED.command,
    )


def boot_completed(probe: Probe) -> Finding:
    return judge_boot(boot_state(probe))
