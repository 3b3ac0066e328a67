"""Makes a spec of tables that have each passed on the device."""

from collections.abc import Iterator, Sequence

from adbgate._util.text import visible
from adbgate.device import Device
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import Status
from adbgate.spec.judging import SpecCheck, judge
from adbgate_cli.drafting.command import NotDrafted
from adbgate_cli.drafting.snapshot import Snapshot, take_snapshot
from adbgate_cli.drafting.tables import (
    DraftTable,
    Subject,
    describe,
    presence_table,
    toml_comment,
    toml_string,
)
from adbgate_cli.drafting.volatile import is_volatile_property, runs_on_demand

_HEADER = "Drafted by `adbgate init` from what one device showed. Keep what your feature needs."


def draft(device: Device, name: str, named: Sequence[Subject], before: Snapshot | None) -> str:
    """The spec's text. Lets QueryFailed through."""
    tables = {subject: describe(device.probe, subject) for subject in named}
    left_out = []
    for subject, reason in _whats_new(before, take_snapshot(device.probe)) if before else ():
        if subject in tables:
            continue
        if reason := reason or presence_table(subject).refusal():
            left_out.append(f"{subject}: {reason}")
        else:
            tables[subject] = describe(device.probe, subject)
    # Asking again also catches a value that has changed since it was read.
    device.monitored.forget_answers()
    problems = {
        subject: why for subject, table in tables.items() if (why := _problem(subject, table, device))
    }
    if wanted := [f"{subject}: {why}" for subject, why in problems.items() if subject in named]:
        raise NotDrafted("\n".join(map(visible, wanted)))
    left_out += [f"{subject}: {why}" for subject, why in problems.items()]
    blocks = [table.text() for subject, table in tables.items() if subject not in problems]
    if not blocks:
        lines = ["nothing to check is new since the snapshot", *(f"left out: {line}" for line in left_out)]
        raise NotDrafted("\n".join(map(visible, lines)))
    if left_out:
        blocks.append("\n".join(toml_comment(f"Left out: {line}") for line in left_out))
    return "\n\n".join([f"{toml_comment(_HEADER)}\nname = {toml_string(name)}", *blocks]) + "\n"


def _whats_new(before: Snapshot, now: Snapshot) -> Iterator[tuple[Subject, str]]:
    """Each new subject, and the reason to leave it out, if there is one."""
    for name in sorted(now.services.keys() - before.services.keys()):
        yield Subject("service", name), "it runs on demand" if runs_on_demand(name) else ""
    for name in sorted(set(now.packages) - set(before.packages)):
        yield Subject("package", name), ""
    for name in sorted(now.init_services.keys() - before.init_services.keys()):
        yield Subject("init_service", name), "it runs on demand" if runs_on_demand(name) else ""
    for name, value in sorted(now.properties.items()):
        if value and value != before.properties.get(name):
            yield Subject("property", name), "it looks volatile" if is_volatile_property(name, value) else ""


def _problem(subject: Subject, table: DraftTable, device: Device) -> str:
    if refusal := table.refusal():
        return refusal
    device.probe.begin_check()
    finding = device.probe.weigh(judge(SpecCheck(str(subject), table.check()), device))
    if finding.cause in LAB_CAUSES:
        raise NotDrafted(visible(f"{subject}: {finding.message}"))
    return "" if finding.status is Status.PASS else finding.message
