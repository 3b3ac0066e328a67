"""One device under two names counts once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from adbgate.model.record import Check, Command, DeviceRecord, Status


def contradicted_boots(devices: Iterable[DeviceRecord]) -> dict[str, str]:
    """Each boot id that was given with several fingerprints, and the words that say so."""
    builds: dict[str, dict[str, str]] = defaultdict(dict)
    for device in devices:
        if device.boot_ids and device.fingerprint.strip():
            # The fingerprint is read again after each reboot, which may bring another build.
            builds[device.boot_ids[-1]].setdefault(device.fingerprint, device.name)
    return {
        boot: "is a contradiction, as one boot has one fingerprint: "
        + ", ".join(f"{build} on {name}" for build, name in sorted(names.items()))
        for boot, names in builds.items()
        if len(names) > 1
    }


def without_aliases(
    devices: Iterable[DeviceRecord], checks: Iterable[Check], commands: Iterable[Command]
) -> tuple[list[DeviceRecord], set[str]]:
    """The devices to keep, with `aliases` filled in; and the dropped names, whose checks and commands go too.

    Names that gave one boot id are one device, unless their fingerprints differ. A name under which anything
    went wrong is never dropped.
    """
    devices = list(devices)
    troubled = {check.device for check in checks if check.status is Status.FAIL}
    troubled |= {command.device for command in commands if command.error and command.counts}
    contradicted = contradicted_boots(devices)
    by_boot = defaultdict(list)
    for device in devices:
        boots = [boot for boot in device.boot_ids if boot not in contradicted]
        by_boot[boots[0] if boots else device.name].append(device)
    aliases = {}
    for names in by_boot.values():
        kept = max(names, key=lambda device: (device.name in troubled, bool(device.closing_boot_id)))
        aliases[kept.name] = [d.name for d in names if d is not kept and d.name not in troubled]
    dropped = {name for names in aliases.values() for name in names}
    return [replace(d, aliases=aliases.get(d.name, [])) for d in devices if d.name not in dropped], dropped
