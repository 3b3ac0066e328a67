"""What a device has now that it did not have in a snapshot."""

from collections.abc import Iterator

from adbgate_cli.drafting import volatile
from adbgate_cli.drafting.listing import LISTINGS
from adbgate_cli.drafting.snapshot import Snapshot
from adbgate_cli.drafting.tables import Subject


def whats_new(before: Snapshot, now: Snapshot) -> dict[Subject, str]:
    """Return each new or changed thing, with the reason to leave it out of a draft, or ""."""
    changed = [
        *_changed("service", before.services, now.services),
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


def blind_spots(before: Snapshot, now: Snapshot) -> Iterator[str]:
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
