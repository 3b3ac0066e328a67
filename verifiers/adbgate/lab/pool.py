"""Which members of a pool are down. Only their adb servers are asked."""

from collections.abc import Collection
from functools import partial

from adbgate._util.background import in_background
from adbgate.adb.address import Server, Target
from adbgate.adb.attached import Attached, parse_attached
from adbgate.adb.wire import talk
from adbgate.model.errors import QueryFailed

LISTING_SECONDS = 5


def down(pool: Collection[Target]) -> dict[Target, str]:
    """Return the pool's devices that are not online or cannot be addressed, each with the reason."""
    servers = {target.server for target in pool}
    listings = {server: in_background(partial(_attached, server)) for server in servers}
    reasons = {}
    for target in pool:
        try:
            attached = listings[target.server].result()
        except QueryFailed as error:
            reasons[target] = error.reason
            continue
        states = [row.state for row in attached if row.serial == target.serial]
        if len(states) > 1:
            reasons[target] = f"{len(states)} attached devices have this serial"
        elif states != ["device"]:
            reasons[target] = f"its state is {states[0]}" if states else "it is not attached"
    return reasons


def _attached(server: Server) -> list[Attached]:
    with talk(server, LISTING_SECONDS) as client:
        return parse_attached(client.ask_server("host:devices-l"))
