"""One device under two names counts once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from adbgate.model.record import Check, Command, DeviceRecord, Status


def without_aliases(
    devices: Iterable[DeviceRecord], checks: Iterable[Check], commands: Iterable[Command]
) -> tuple[list[DeviceRecord], set[str]]:
    """The devices to keep, with `aliases` filled in; and the dropped names, whose checks and commands go too.

    Names that gave one boot id are one device. A name under which anything went wrong is never dropped.
    """
    devices = list(devices)
    troubled = {check.device for check in checks if check.status is Status.FAIL}
    troubled |= {command.device for command in commands if command.error and command.counts}
    by_boot = defaultdict(list)
    for device in devices:
        by_boot[device.boot_ids[0] if device.boot_ids else device.name].append(device)
    aliases = {}
    for names in by_boot.values():
        kept = max(names, key=lambda device: (device.name in troubled, bool(device.closing_boot_id)))
        aliases[kept.name] = [d.name for d in names if d is not kept and d.name not in troubled]
    dropped = {name for names in aliases.values() for name in names}
    return [replace(d, aliases=aliases.get(d.name, [])) for d in devices if d.name not in dropped], dropped
