from dataclasses import replace
from typing import Annotated

from pydantic import Field

from adbgate._util.text import counted, shorten
from adbgate.android.as_faults import faults_of_each
from adbgate.android.crashes.stability import SOURCES, Incident, Source
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed
from adbgate.model.record import DeviceTime
from adbgate.model.signatures import crash_signature
from adbgate.spec.kind import Windowed
from adbgate.timestamps import format_epoch

NAMED_IN_THE_MESSAGE = 3
SHOWN_IN_DETAIL = 20


class StabilityCheck(Windowed):
    """No ANR, Watchdog kill, new tombstone, dropbox crash or init crash loop in the window."""

    seeks_faults = True

    sources: Annotated[list[Source], Field(min_length=1)] = list(SOURCES)
    """Where to look. One that cannot be read makes the check SKIP, unless another shows a failure."""

    def subject(self) -> str:
        return "stability" if set(self.sources) == set(SOURCES) else f"stability ({', '.join(self.sources)})"

    def check(self, device: Device) -> Finding:
        since = self.opening(device.probe)
        incidents = device.stability(self.sources, since=since, allow_gaps=self.allow_gaps)
        period = self.period(device.probe)
        if not incidents:
            return passed(f"clean {period}")
        named = list(dict.fromkeys(map(str, incidents)))
        if len(named) > NAMED_IN_THE_MESSAGE:
            named[NAMED_IN_THE_MESSAGE:] = [f"and {len(named) - NAMED_IN_THE_MESSAGE} more"]
        amount = counted(len(incidents), "incident")
        shown = incidents[:SHOWN_IN_DETAIL]
        device.probe.evidence.times += (
            DeviceTime.at(one.time_ns) for one in shown if one.time_ns is not None
        )
        finding = failed(
            f"has {amount} {period}: {'; '.join(named)}",
            expected="no incident",
            seen=amount,
            cause=Cause.CRASHED,
            details=(*map(_dated, shown), *device.probe.evidence.unobservable),
            command=incidents[0].command,
        )
        signatures = tuple(sorted(set(map(_signature, incidents))))
        return replace(finding, crashes=signatures, faults=faults_of_each(incidents, "", finding.message))


def _signature(incident: Incident) -> str:
    """Return what identifies an incident across runs. A tombstone's name is only a free slot."""
    what = "tombstone" if incident.source == "tombstones" else shorten(incident.what, 500)
    return crash_signature(incident.process, what)


def _dated(incident: Incident) -> str:
    return str(incident) if incident.time_ns is None else f"at {format_epoch(incident.time_ns)}: {incident}"
