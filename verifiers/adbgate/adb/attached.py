"""Reads the adb server's list of devices."""

import re
from dataclasses import dataclass

from adbgate.model.errors import DeviceUnreachable

# A serial may hold spaces (mDNS names do), so the state word marks its end.
_ROW = re.compile(
    r"(?P<serial>\S.*?)(?<!\s)\s+(?P<state>device|offline|unauthorized|authorizing|connecting|bootloader"
    r"|recovery|rescue|sideload|host|detached|unknown|no permissions)(?=\s|$)"
)
_TRANSPORT = re.compile(r" transport_id:([1-9][0-9]{0,18})$")


@dataclass(frozen=True)
class Attached:
    serial: str
    state: str
    transport_id: int | None


def parse_attached(listing: str) -> list[Attached]:
    attached = []
    for line in listing.split("\n"):
        row = _ROW.match(line)
        if row:
            transport = _TRANSPORT.search(line.rstrip())
            attached.append(Attached(row["serial"], row["state"], int(transport[1]) if transport else None))
    return attached


def transport_of(serial: str, attached: list[Attached]) -> int:
    """Return the transport id of the one online device with this serial, or raise DeviceUnreachable.

    The whole serial must match. The server would also take a host without its port, or `model:X`.
    """
    rows = [row for row in attached if row.serial == serial]
    if not rows:
        others = ", ".join(f"{row.serial} ({row.state})" for row in attached) or "none"
        raise DeviceUnreachable(f"not attached; attached: {others}")
    if len(rows) > 1:
        raise DeviceUnreachable(f"{len(rows)} attached devices have this serial")
    if rows[0].state != "device":
        others = ", ".join(row.serial for row in attached if row.serial != serial) or "none"
        raise DeviceUnreachable(f"its state is {rows[0].state}; also attached: {others}")
    if rows[0].transport_id is None:
        raise DeviceUnreachable("the adb server gives no transport id; it needs adb 27 or newer")
    return rows[0].transport_id
