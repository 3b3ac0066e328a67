"""Makes a spec of tables that have each passed on the device."""

from collections.abc import Sequence
from dataclasses import dataclass

from adbgate._util.text import visible
from adbgate.device import Device
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import Status
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.probe import Probe
from adbgate.spec.judging import SpecCheck, judge
from adbgate_cli.drafting import toml_text
from adbgate_cli.drafting.changes import changes
from adbgate_cli.drafting.errors import NotDrafted
from adbgate_cli.drafting.snapshot import Snapshot, take_snapshot
from adbgate_cli.drafting.tables import DraftTable, Subject, describe, presence_table

_HEADER = "Drafted by `adbgate init` from what one device showed. Keep what your feature needs."


@dataclass(frozen=True)
class Draft:
    tables: list[DraftTable]
    left_out: list[str]

    def text(self, name: str) -> str:
        blocks = [f"{toml_text.comment(_HEADER)}\nname = {toml_text.string(name)}"]
        blocks += [table.text() for table in self.tables]
        if self.left_out:
            blocks.append("\n".join(toml_text.comment(f"Left out: {line}") for line in self.left_out))
        return "\n\n".join(blocks) + "\n"


def draft(monitored: MonitoredDevice, named: Sequence[Subject], before: Snapshot | None) -> Draft:
    """Lets QueryFailed through."""
    probe = Probe(monitored.session, monitored.current)
    tables = {subject: describe(probe, subject) for subject in named}
    left_out = []
    for subject, reason in changes(before, take_snapshot(probe)) if before else ():
        if subject in tables:
            continue
        if reason := reason or presence_table(subject).refusal():
            left_out.append(f"{subject}: {reason}")
        else:
            tables[subject] = describe(probe, subject)
    # Asking again also catches a value that has changed since it was read.
    monitored.forget_answers()
    problems = {
        subject: why for subject, table in tables.items() if (why := _problem(subject, table, monitored))
    }
    if wanted := [f"{subject}: {why}" for subject, why in problems.items() if subject in named]:
        raise NotDrafted("\n".join(map(visible, wanted)))
    left_out += [f"{subject}: {why}" for subject, why in problems.items()]
    kept = [table for subject, table in tables.items() if subject not in problems]
    if not kept:
        lines = ["nothing to check is new since the snapshot", *(f"left out: {line}" for line in left_out)]
        raise NotDrafted("\n".join(map(visible, lines)))
    return Draft(kept, left_out)


def _problem(subject: Subject, table: DraftTable, monitored: MonitoredDevice) -> str:
    if refusal := table.refusal():
        return refusal
    device = Device(monitored)
    finding = device.probe.weigh(judge(SpecCheck(str(subject), table.check()), device))
    if finding.cause in LAB_CAUSES:
        raise NotDrafted(visible(f"{subject}: {finding.message}"))
    return "" if finding.status is Status.PASS else finding.message
