"""One check, whether a table of a spec or a Python test, and its line on each device that it is given."""

from collections.abc import Sequence
from dataclasses import replace

from adbgate._util.clock import now
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, query_failed, skipped
from adbgate.model.record import CheckResult, Status
from adbgate.run.diagnosis import diagnosed
from adbgate.session.probe import Probe

_NOT_ASKED = Finding(Status.NOT_APPLICABLE, Cause.NOT_APPLICABLE, "asked this device no question")


class CheckInProgress:
    def __init__(
        self,
        devices: Sequence[Device],
        check_id: str,
        subject: str,
        *,
        takes_device: bool = True,
        waivable: bool = True,
    ) -> None:
        self.id = check_id
        self._devices = devices
        self._subject = subject
        self._takes_device = takes_device
        self._waivable = waivable
        self._started = now()
        self.probes = [device.probe for device in devices]
        self.unasked: list[Probe] = []
        """Those whose answers, such as a teardown's, are no proof of the check."""
        for probe in self.probes:
            probe.begin_check()

    def weigh(self, finding: Finding) -> Finding:
        """What a finding is worth, given what every device has answered."""
        if failures := [failure for probe in self.probes for failure in probe.failures]:
            return query_failed(failures[0])
        for probe in self.probes:
            finding = probe.weigh(finding)
        if finding.status is Status.FAIL and self._is_known(finding):
            return replace(finding, status=Status.KNOWN)
        if finding.status is not Status.PASS or any(map(self._was_asked, self.probes)):
            return finding
        if self._takes_device:
            return skipped("proves nothing: it asked the device no question", cause=Cause.NO_QUESTION)
        self.probes[0].evidence.notes.append("it does not take the device, so it is no proof of the build")
        return finding

    def lines(self, finding: Finding, shown_by: Probe | None = None) -> list[CheckResult]:
        """A line for each device, on that device's own answers. A FAIL rests on `shown_by`."""
        finding = self.weigh(finding)
        at_fault = self._at_fault(finding, shown_by or self.probes[0])
        lines = []
        for device, probe in zip(self._devices, self.probes, strict=True):
            if not at_fault:
                applies = (
                    finding.status is not Status.PASS or self._was_asked(probe) or not self._takes_device
                )
                line = diagnosed(self._line(probe, finding if applies else _NOT_ASKED), device)
            elif _is_among(probe, at_fault):
                line = diagnosed(self._line(probe, finding), device)
            else:
                line = replace(self._line(probe, _not_proven(finding, at_fault[0])), repeat="")
            line.duration_ms = round((now() - self._started) * 1000)
            lines.append(line)
        return lines

    def _is_known(self, failure: Finding) -> bool:
        if not self._waivable or any(probe.evidence.failed_actions for probe in self.probes):
            return False
        return self.probes[0].session.waivers.know_failure(self.id, self._subject, failure)

    def _line(self, probe: Probe, finding: Finding) -> CheckResult:
        return probe.as_check(finding, self.id, self._subject)

    def _was_asked(self, probe: Probe) -> bool:
        return bool(probe.evidence.trail) and not _is_among(probe, self.unasked)

    def _at_fault(self, finding: Finding, shown_by: Probe) -> list[Probe]:
        """Empty for a finding that holds for all of them alike."""
        if finding.status is Status.FAIL:
            return [probe for probe in self.probes if probe.failures] or [shown_by]
        if finding.cause is Cause.UNOBSERVABLE:
            return [probe for probe in self.probes if finding.message in probe.evidence.unobservable]
        return []


def _is_among(probe: Probe, probes: Sequence[Probe]) -> bool:
    return any(probe is each for each in probes)


def _not_proven(finding: Finding, at_fault: Probe) -> Finding:
    """A waiver that covers the skip on one device covers it on the others. None covers a failure."""
    name = at_fault.session.target.name
    if finding.status is Status.FAIL:
        return skipped(f"not proven: it failed on {name}", cause=Cause.BLOCKED)
    return skipped(f"not proven: it was skipped on {name}", cause=Cause.SKIPPED)
