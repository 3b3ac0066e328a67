"""Which members of a pool are down. Only their adb servers are asked."""

from collections.abc import Collection
from functools import partial

from adbgate._util.background import in_background
from adbgate.adb.address import Server, Target
from adbgate.adb.attached import parse_attached
from adbgate.adb.wire import talk
from adbgate.model.errors import QueryFailed

LISTING_SECONDS = 5


def down(pool: Collection[Target]) -> dict[Target, str]:
    """Return the pool's devices that are not online, each with the reason."""
    servers = {target.server for target in pool}
    listings = {server: in_background(partial(_states, server)) for server in servers}
    reasons = {}
    for target in pool:
        try:
            state = listings[target.server].result().get(target.serial)
        except QueryFailed as error:
            reasons[target] = error.reason
        else:
            if state != "device":
                reasons[target] = f"its state is {state}" if state else "it is not attached"
    return reasons


def _states(server: Server) -> dict[str, str]:
    with talk(server, LISTING_SECONDS) as client:
        return {row.serial: row.state for row in parse_attached(client.ask_server("host:devices-l"))}
