"""Sorts out devices that give one boot id: two names of one device, containers, or copies of a snapshot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from adbgate.model.record import CheckResult, Command, DeviceRecord, Status


def boots_of_several_devices(devices: Iterable[DeviceRecord]) -> set[str]:
    """Return the boot ids that serial numbers prove to belong to several devices."""
    hashes = defaultdict(set)
    for device in devices:
        for boot in device.boot_ids:
            hashes[boot].add(device.serial_hash)
    return {boot for boot, found in hashes.items() if len(found) > 1 and all(found)}


def contradicted_boots(devices: Iterable[DeviceRecord]) -> dict[str, str]:
    """Return each boot id that one device seems to have given with several fingerprints, and why that is."""
    devices = list(devices)
    apart = boots_of_several_devices(devices)
    builds: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for device in devices:
        if device.boot_ids and device.fingerprint.strip():
            # The fingerprint is read again after each reboot, which may bring another build.
            boot = device.boot_ids[-1]
            builds[boot, device.serial_hash if boot in apart else ""].setdefault(
                device.fingerprint, device.name
            )
    return {
        boot: "is a contradiction, as one boot has one fingerprint: "
        + ", ".join(f"{build} on {name}" for build, name in sorted(names.items()))
        for (boot, _), names in builds.items()
        if len(names) > 1
    }


def without_aliases(
    devices: Iterable[DeviceRecord],
    same_as: Mapping[str, str],
    checks: Iterable[CheckResult],
    commands: Iterable[Command],
) -> tuple[list[DeviceRecord], set[str]]:
    """Return the devices to keep, with `aliases` filled in, and the second names that are dropped.

    A name under which anything went wrong is never dropped.
    """
    troubled = {result.device for result in checks if result.status is Status.FAIL}
    troubled |= {command.device for command in commands if command.fails_the_run}
    dropped = same_as.keys() - troubled
    aliases = defaultdict(list)
    for name in sorted(dropped):
        aliases[same_as[name]].append(name)
    return [replace(one, aliases=aliases[one.name]) for one in devices if one.name not in dropped], dropped
