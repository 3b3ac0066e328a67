"""The adb servers in use, what is attached to them, and the named devices behind them."""

import shlex
from collections.abc import Iterator, Sequence
from functools import partial

from adbgate._util.background import in_background
from adbgate.adb.address import DEFAULT_SERVER, Server, Target
from adbgate.adb.attached import Attached, parse_attached
from adbgate.adb.wire import talk
from adbgate.model.errors import QueryFailed
from adbgate.model.record import RunOptions
from adbgate_cli.doctor.devices import examine_device
from adbgate_cli.doctor.observation import Observation, ok, problem


def examine_servers(own: Server, targets: Sequence[Target], options: RunOptions) -> Iterator[Observation]:
    """`own` is the environment's server. It is left alone when every device is behind another."""
    servers = dict.fromkeys(target.server for target in targets) or [own]
    pending = [
        in_background(partial(_examine, server, [t for t in targets if t.server == server], options))
        for server in servers
    ]
    for future in pending:
        yield from future.result()


def _examine(server: Server, targets: list[Target], options: RunOptions) -> list[Observation]:
    try:
        with talk(server, options.query_timeout) as client:
            attached = parse_attached(client.ask_server("host:devices-l"))
    except QueryFailed as error:
        names = ", ".join(target.name for target in targets)
        why = error.reason if str(server) in error.reason else f"{server}: {error.reason}"
        return [problem("adb server", why + f"; not examined: {names}" * bool(names), _way_to_start(server))]
    pending = [in_background(partial(examine_device, target, attached, options)) for target in targets]
    return [
        ok("adb server", f"{server} answers; attached: {_listed(attached)}"),
        *(observation for future in pending for observation in future.result()),
    ]


def _listed(attached: list[Attached]) -> str:
    return ", ".join(f"{row.serial} ({row.state})" for row in attached) or "none"


def _way_to_start(server: Server) -> str:
    if server == DEFAULT_SERVER:
        return "run `adb start-server`"
    return (
        f"start one at {shlex.quote(str(server))}, or correct the address: it comes from SERIAL@HOST:PORT, "
        "ADB_SERVER_SOCKET, or ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT"
    )
