"""The [[reboot]] table, which ends the selftest."""

from functools import partial

from adbgate._util.clock import sleep
from adbgate.android.crashes.excused import ExcusedCrashes
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.model.record import Status
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.spec.judging import judge_with_new_answers
from adbgate.spec.kind import BundledKind
from adbgate.suites.selftest.plants import NAME, SHELL_APP
from adbgate.suites.selftest.trial import judge_since, misjudged, table_of, verdict_of

_SETTLE_SECONDS = 2
"""For the last crash's traces to be filed, and to lie before the next btime, which is rounded down."""


class Reboot(BundledKind):
    """Reboots. Tombstones and DropBox entries outlive that, and a later run must not take them for new."""

    acts = True
    makes_a_change = True

    def subject(self) -> str:
        return "reboot"

    def check(self, device: Device) -> Finding:
        sleep(_SETTLE_SECONDS)
        device.reboot()
        probe, stability = device.probe, table_of("stability", {"sources": ["tombstones", "dropbox"]})
        judges = {
            "the crash buffer check": partial(crash_buffer_clean, probe),
            stability.subject(): partial(judge_with_new_answers, stability, device),
        }
        # A later run excuses nothing, and looks at the whole boot.
        excused, probe.session.excused_crashes = probe.session.excused_crashes, ExcusedCrashes()
        try:
            for subject, judge in judges.items():
                finding = verdict_of(probe, partial(judge_since, probe, None, judge), _is_clean)
                if not _is_clean(finding):
                    return misjudged("leaves a fault for the next run", subject, finding, str(Status.PASS))
        finally:
            probe.session.excused_crashes = excused
        return passed("leaves no planted fault for the next run")


def _is_clean(finding: Finding) -> bool:
    """Return whether it names no planted fault, even as a doubt. The build's own are not this check's."""
    return not any(name in text for name in (NAME, SHELL_APP) for text in (finding.message, *finding.details))
