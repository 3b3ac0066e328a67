"""One named device: can it be reached, and can it show what the checks look for?"""

import time
from collections.abc import Iterator

from adbgate._util.text import quote
from adbgate.adb.address import Target
from adbgate.adb.attached import Attached
from adbgate.adb.live import AdbTransport
from adbgate.android.clock import NOW
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.properties import BOOT_COMPLETED, getprop
from adbgate.model.errors import QueryFailed
from adbgate.model.record import RunOptions
from adbgate.session.probe import Probe
from adbgate.session.session import Session
from adbgate.session.shared_answers import SharedAnswers
from adbgate_cli.doctor.observation import Observation, note, ok, problem

SDK_LEVELS = range(31, 38)
CLOCK_TOLERANCE = 5

_OTHER_DEVICE = "use a device with Android 12 to 17"
_BY_STATE = {
    "unauthorized": "accept this host's key in the dialog on the device",
    "offline": "plug it in again, or connect it again with `adb disconnect` and `adb connect`",
    "no permissions": "give this user access to the USB device, with a udev rule",
}


def examine_device(target: Target, attached: list[Attached], options: RunOptions) -> list[Observation]:
    line = AdbTransport(target)
    try:
        line.pin(options.query_timeout)
    except QueryFailed as error:
        return [problem(target.name, error.reason, _way_to_reach(target, attached, error.reason))]
    probe = Probe(Session(target, line, options, lambda _: None), SharedAnswers())
    found = [ok(target.name, "attached, with shell_v2")]
    try:
        for observation in _questions(target, probe):
            found.append(observation)
    except QueryFailed as error:
        remedy = f"see what `{target.shell_command(error.command)}` does; --query-timeout allows it longer"
        found.append(problem(target.name, f"query failed: {error}", remedy))
    return found


def _way_to_reach(target: Target, attached: list[Attached], reason: str) -> str:
    states = [row.state for row in attached if row.serial in (target.serial, *target.other_serials)]
    if target.missing:
        return "start the instance with cvd"
    if not states:
        return f"attach it, or name a serial exactly as `{target.adb_command('devices')}` lists it"
    if "device" not in states:
        return _BY_STATE.get(states[0], "boot it into Android, and wait until its state is device")
    if "shell_v2" in reason:
        return f"{_OTHER_DEVICE}, and a current adb server"
    return f"see that `{target.adb_command('devices', '-l')}` lists it once, with a transport_id"


def _questions(target: Target, probe: Probe) -> Iterator[Observation]:
    name = target.name
    sdk = getprop(probe, "ro.build.version.sdk")
    if sdk in map(str, SDK_LEVELS):
        yield ok(name, f"SDK level {sdk}")
    else:
        yield problem(name, f"SDK level {quote(sdk)} is outside Android 12 to 17 (31 to 37)", _OTHER_DEVICE)
    if probe.ask(BOOT_COMPLETED) == "1":
        yield ok(name, "booted")
    else:
        yield problem(name, "has not finished booting", "wait, or give verify --wait=SECONDS")
    if setting := silenced_by(probe, CRASH_TAGS):
        clear = target.shell_command(f"setprop {setting.partition('=')[0]} ''")
        remedy = f"run `{clear}`, then reboot: earlier crashes were not logged"
        yield problem(name, f"{setting} hides crashes", remedy)
    else:
        yield ok(name, "no log level hides crashes")
    yield _clock(target, probe)


def _clock(target: Target, probe: Probe) -> Observation:
    """Only a note: the checks measure the device's times against its own clock."""
    before, theirs, after = time.time(), probe.ask(NOW) / 1e9, time.time()
    if before - CLOCK_TOLERANCE <= theirs <= after + CLOCK_TOLERANCE:
        return ok(target.name, f"its clock is within {CLOCK_TOLERANCE} s of the host's")
    gap = f"{theirs - after:.0f} s ahead of" if theirs > after else f"{before - theirs:.0f} s behind"
    remedy = f"take --since from `{target.shell_command('date +%s')}`, never from the host's clock"
    return note(target.name, f"its clock is {gap} the host's", remedy)
