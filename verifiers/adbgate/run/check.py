"""One check on one device, whether a table of a spec or a Python test."""

from adbgate._util.clock import now
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, skipped
from adbgate.model.record import Check, Status
from adbgate.run.diagnosis import diagnosed


class CheckInProgress:
    def __init__(self, device: Device, check_id: str, subject: str, *, takes_device: bool = True) -> None:
        self.device = device
        self.id = check_id
        self._subject = subject
        self._takes_device = takes_device
        self._started = now()
        device.probe.begin_check()

    def weigh(self, finding: Finding) -> Finding:
        """What a finding is worth, given what the device has answered."""
        probe = self.device.probe
        finding = probe.weigh(finding)
        if finding.status is not Status.PASS or probe.trail:
            return finding
        if self._takes_device:
            return skipped("proves nothing: it asked the device no question", cause=Cause.NOT_RUN)
        probe.notes.append("it does not take the device, so it is no proof of the build")
        return finding

    def line(self, finding: Finding) -> Check:
        """The check's line in the record, with a diagnosis if it does not pass."""
        probe = self.device.probe
        check = diagnosed(probe.as_check(self.weigh(finding), self.id, self._subject), self.device)
        check.duration_ms = round((now() - self._started) * 1000)
        return check
