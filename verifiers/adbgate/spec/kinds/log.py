from dataclasses import replace
from itertools import islice
from typing import Annotated

from pydantic import AfterValidator, Field

from adbgate._util.text import counted, quote, shorten
from adbgate.android.as_faults import faults_of_each
from adbgate.android.logs.lines import DEFAULT_BUFFERS, Buffer, Priority, joined, matching_lines
from adbgate.android.logs.slips import check_matches, check_tag
from adbgate.android.logs.text import dump_command
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed
from adbgate.model.record import DeviceTime
from adbgate.session.failures import Suspect
from adbgate.spec.fields import Pattern, Text
from adbgate.spec.kind import Windowed
from adbgate.timestamps import format_epoch

SHOWN_IN_DETAIL = 10


class LogCheck(Windowed):
    """A line appears in the log in the window, or does not."""

    matches: Annotated[Pattern, AfterValidator(check_matches)]
    """A regular expression, found anywhere in one line's message, which does not include the tag."""
    tag: Annotated[Text, AfterValidator(check_tag)] | None = None
    """Only lines with exactly this tag count."""
    priority: Priority = "V"
    """Only lines at this priority or above count."""
    buffers: Annotated[list[Buffer], Field(min_length=1)] = list(DEFAULT_BUFFERS)
    """The buffers to read."""
    absent: bool = False
    """Pass only when there is no such line, and no log level could have hidden one."""

    @property
    def proves_absence(self) -> bool:
        return self.absent

    def subject(self) -> str:
        return f"log {f'{self.tag} ' if self.tag else ''}/{shorten(self.matches, 80)}/"

    def check(self, device: Device) -> Finding:
        probe, since = device.probe, self.opening(device.probe)
        found = matching_lines(
            probe, self.matches, self.tag, self.priority, self.buffers, since, self.allow_gaps
        )
        read = list(islice(found, None if probe.seeks_every_fault else SHOWN_IN_DETAIL))
        lines = read[:SHOWN_IN_DETAIL]
        period, command = self.period(probe), dump_command(joined(self.buffers))
        if not lines:
            if self.absent:
                return passed(f"not logged {period}, as expected")
            return failed(
                f"not logged {period} in {', '.join(self.buffers)}",
                expected="a matching line",
                seen="none",
                cause=Cause.MISSING,
                command=command,
            )
        amount = counted(len(read) + sum(1 for _ in found), "line")
        if not self.absent:
            return passed(f"has {amount} {period}")
        probe.evidence.suspects.append(Suspect(pid=lines[0].pid, time_ns=lines[0].time_ns))
        probe.evidence.times += (DeviceTime.at(line.time_ns) for line in lines)
        finding = failed(
            f"has {amount} {period}, but should be absent: {quote(lines[0].message)}",
            expected="no matching line",
            seen=amount,
            details=tuple(
                f"at {format_epoch(line.time_ns)}: {line.priority} {line.tag}: {shorten(line.message)}"
                for line in lines
            ),
            command=command,
        )
        return replace(finding, faults=faults_of_each(read, self.matches, finding.message))
