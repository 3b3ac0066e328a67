"""Makes a spec of tables that have each passed on the device."""

from collections import Counter
from collections.abc import Iterator, Sequence

from adbgate._util.text import visible
from adbgate._util.tomltext import to_toml, toml_comment
from adbgate.device import Device
from adbgate.model.cause import LAB_CAUSES
from adbgate.model.record import Status
from adbgate.session.check_run import Check, CheckRun
from adbgate.spec.judging import SpecCheck, run_table
from adbgate_cli.drafting import volatile
from adbgate_cli.drafting.describing import DraftTable, Subject, bare_table, describe
from adbgate_cli.drafting.listing import LISTINGS
from adbgate_cli.drafting.snapshot import Snapshot, take_snapshot
from adbgate_cli.drafting.to_file import NotDrafted

MOST_CHANGES = 1000
_HEADER = "Drafted by `adbgate init` from what one device showed. Keep what your feature needs."


def draft(device: Device, name: str, named: Sequence[Subject], before: Snapshot | None) -> str:
    """Return a spec's text. Raise NotDrafted if a named thing does not pass, or if nothing is left."""
    changes, warnings = _since(before, device) if before else ({}, [])
    reasons = {subject: why or bare_table(subject).refusal() for subject, why in changes.items()}
    left_out = {subject: why for subject, why in reasons.items() if why and subject not in named}
    tables = {subject: describe(device, subject) for subject in [*named, *changes] if subject not in left_out}
    # Asking again also catches a value that has changed since it was read.
    device.probe.session.answers.drop()
    problems = {subject: _problem(subject, table, device) for subject, table in tables.items()}
    left_out |= {subject: why for subject, why in problems.items() if why}
    wanted = [f"{subject}: {why}" for subject, why in left_out.items() if subject in named]
    if wanted:
        raise NotDrafted("\n".join(map(visible, wanted)))
    remarks = [f"Left out: {subject}: {why}" for subject, why in left_out.items()]
    remarks += [f"Note: {warning}" for warning in warnings]
    blocks = [table.text() for subject, table in tables.items() if subject not in left_out]
    if not blocks:
        raise NotDrafted("\n".join(map(visible, ["nothing to check is new since the snapshot", *remarks])))
    if remarks:
        blocks.append("".join(map(toml_comment, remarks)))
    return "\n".join([toml_comment(_HEADER) + to_toml({"name": name}), *blocks])


def _since(before: Snapshot, device: Device) -> tuple[dict[Subject, str], list[str]]:
    """Return what is new since the snapshot, and warnings about what could not be compared."""
    now = take_snapshot(device.probe)
    changes, warnings = _whats_new(before, now), list(_blind_spots(before, now))
    for kind, count in Counter(subject.kind for subject in changes).items():
        if count > MOST_CHANGES:
            changes = {subject: why for subject, why in changes.items() if subject.kind != kind}
            warnings.append(f"no {kind} is drafted: {count} are new, and the limit is {MOST_CHANGES}")
    return changes, warnings


def _problem(subject: Subject, table: DraftTable, device: Device) -> str:
    """Run a drafted table on the device, and return why it does not pass, or ""."""
    refusal = table.refusal()
    if refusal:
        return refusal
    name = str(subject)
    run = CheckRun(Check(name, name), [device.probe], emit=lambda result: None)
    finding = run_table(SpecCheck(name, table.check()), device, run)
    if finding.cause in LAB_CAUSES:
        raise NotDrafted(visible(f"{subject}: {finding.message}"))
    return "" if finding.status is Status.PASS else finding.message


def _whats_new(before: Snapshot, now: Snapshot) -> dict[Subject, str]:
    """Return each new or changed thing, with the reason to leave it out of a draft, or ""."""
    changed = [
        *_changed("service", dict.fromkeys(before.services, ""), now.services),
        *_changed("package", dict.fromkeys(before.packages, ""), dict.fromkeys(now.packages, "")),
        *_changed("init_service", before.init_services, now.init_services),
        *_changed(
            "property", before.properties, {name: text for name, text in now.properties.items() if text}
        ),
    ]
    for kind in now.kinds:
        if kind in before.kinds:
            changed += _changed(kind, before.kinds[kind], now.kinds[kind])
    return {subject: volatile.why_left_out(*subject, state) for subject, state in changed}


def _changed(kind: str, before: dict[str, str], now: dict[str, str]) -> Iterator[tuple[Subject, str]]:
    for name, state in sorted(now.items()):
        if state != before.get(name):
            yield Subject(kind, name), state


def _blind_spots(before: Snapshot, now: Snapshot) -> Iterator[str]:
    """Yield a note for whatever the comparison may have missed, or taken for new."""
    if before.format_version == 1:
        yield "the snapshot is of version 1, and holds only services, packages, init services and properties"
        return
    if now.root and not before.root:
        yield "the snapshot was taken without root, so what only root can see looks new"
    for kind in LISTINGS:
        why = before.unlisted.get(kind) or now.unlisted.get(kind)
        if why:
            yield f"no {kind} was compared: {why}"
