"""Checks the adb servers and the named devices: can each be reached, and show what the checks need?"""

import shlex
import time
from collections.abc import Iterator, Sequence
from functools import partial

from adbgate._util.background import in_background
from adbgate._util.text import quote
from adbgate.adb.address import DEFAULT_SERVER, Server, Target
from adbgate.adb.attached import Attached, parse_attached
from adbgate.adb.wire import talk
from adbgate.android.clock import NOW
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.properties import BOOT_COMPLETED, getprop
from adbgate.lab.opening import open_device
from adbgate.model.errors import DeviceUnreachable, NoShellV2, QueryFailed
from adbgate.model.record import RunOptions
from adbgate.session.probe import Probe
from adbgate_cli.doctor.forecast import forecast
from adbgate_cli.doctor.observation import Observation, note, ok, problem

SDK_LEVELS = range(31, 38)
CLOCK_TOLERANCE = 5

_OTHER_DEVICE = "use a device with Android 12 to 17"
_BY_STATE = {
    "unauthorized": "accept this host's key in the dialog on the device",
    "offline": "plug it in again, or connect it again with `adb disconnect` and `adb connect`",
    "no permissions": "give this user access to the USB device, with a udev rule",
}


def examine_servers(own: Server, targets: Sequence[Target], options: RunOptions) -> Iterator[Observation]:
    """Examine each target's server and its devices; with no target, the environment's `own` server."""
    servers = dict.fromkeys(target.server for target in targets) or [own]
    for future in [in_background(partial(_server, server, targets, options)) for server in servers]:
        yield from future.result()


def _server(server: Server, named: Sequence[Target], options: RunOptions) -> list[Observation]:
    targets = [target for target in named if target.server == server]
    try:
        with talk(server, options.query_timeout) as client:
            attached = parse_attached(client.ask_server("host:devices-l"))
    except QueryFailed as error:
        # When no connection could be made, the reason names the server already.
        why = error.reason if isinstance(error, DeviceUnreachable) else f"{server}: {error.reason}"
        if targets:
            why += f"; not examined: {', '.join(target.name for target in targets)}"
        return [problem("adb server", why, _remedy_for_server(server))]
    listed = ", ".join(f"{row.serial} ({row.state})" for row in attached) or "none"
    pending = [in_background(partial(_device, target, attached, options)) for target in targets]
    found = [observation for future in pending for observation in future.result()]
    return [ok("adb server", f"{server} answers; attached: {listed}"), *found]


def _device(target: Target, attached: list[Attached], options: RunOptions) -> list[Observation]:
    monitored = open_device(target, options)
    session = monitored.session
    try:
        session.transport.pin(options.query_timeout)
    except QueryFailed as error:
        return [problem(target.name, error.reason, _remedy_for_device(target, attached, error))]
    target, found = session.address, [ok(target.name, "attached, with shell_v2")]
    try:
        for observation in _query_device(target, Probe(session, session.answers.first)):
            found.append(observation)
    except QueryFailed as error:
        remedy = f"see what `{target.shell_command(error.command)}` does; --query-timeout allows it longer"
        found.append(problem(target.name, f"query failed: {error}", remedy))
    finally:
        monitored.close_log()
    return found


def _remedy_for_server(server: Server) -> str:
    if server == DEFAULT_SERVER:
        return "run `adb start-server`"
    return (
        f"start one at {shlex.quote(str(server))}, or correct the address: it comes from SERIAL@HOST:PORT, "
        "ADB_SERVER_SOCKET, or ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT"
    )


def _remedy_for_device(target: Target, attached: list[Attached], error: QueryFailed) -> str:
    states = [row.state for row in attached if row.serial in (target.serial, *target.other_serials)]
    if target.missing:
        return "start the instance with cvd"
    if not states:
        return f"attach it, or name a serial exactly as `{target.adb_command('devices')}` lists it"
    if "device" not in states:
        return _BY_STATE.get(states[0], "boot it into Android, and wait until its state is device")
    if isinstance(error, NoShellV2):
        return f"{_OTHER_DEVICE}, and a current adb server"
    return f"see that `{target.adb_command('devices', '-l')}` lists it once, with a transport_id"


def _query_device(target: Target, probe: Probe) -> Iterator[Observation]:
    name = target.name
    sdk = getprop(probe, "ro.build.version.sdk")
    if sdk in map(str, SDK_LEVELS):
        yield ok(name, f"SDK level {sdk}")
    else:
        yield problem(name, f"SDK level {quote(sdk)} is outside Android 12 to 17 (31 to 37)", _OTHER_DEVICE)
    has_booted = probe.ask(BOOT_COMPLETED) == "1"
    if has_booted:
        yield ok(name, "booted")
    else:
        yield problem(name, "has not finished booting", "wait, or give verify --wait=SECONDS")
    setting = silenced_by(probe, CRASH_TAGS)
    if setting:
        clear = target.shell_command(f"setprop {setting.partition('=')[0]} ''")
        remedy = f"run `{clear}`, then reboot: earlier crashes were not logged"
        yield problem(name, f"{setting} hides crashes", remedy)
    else:
        yield ok(name, "no log level hides crashes")
    yield _clock(target, probe)
    if has_booted and not setting:
        yield from forecast(name, probe.session)


def _clock(target: Target, probe: Probe) -> Observation:
    """Compare the device's clock with the host's. A gap is only a note: checks use the device's clock."""
    before, theirs, after = time.time(), probe.ask(NOW) / 1e9, time.time()
    if before - CLOCK_TOLERANCE <= theirs <= after + CLOCK_TOLERANCE:
        return ok(target.name, f"its clock is within {CLOCK_TOLERANCE} s of the host's")
    gap = f"{theirs - after:.0f} s ahead of" if theirs > after else f"{before - theirs:.0f} s behind"
    remedy = f"take --since from `{target.shell_command('date +%s')}`, never from the host's clock"
    return note(target.name, f"its clock is {gap} the host's", remedy)
