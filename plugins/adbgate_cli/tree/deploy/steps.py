"""What both ways to deploy share. Nothing is sent to any device after a step has failed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from adbgate._util.console import say
from adbgate.adb.address import Target
from adbgate.android.clock import BOOT_ID, NOW
from adbgate.android.logs.limits import STOCK_SIZE, BufferSize
from adbgate.android.logs.logd import FOLLOWED, sizes_of
from adbgate.android.readiness import BOOT, Lack
from adbgate.android.root import set_root
from adbgate.android.transfers import confirm_file
from adbgate.device import Device
from adbgate.lab.opening import open_device
from adbgate.model.errors import ActionFailed, QueryFailed, Unobservable
from adbgate.model.record import RunOptions
from adbgate.monitors.boot_loop import BootLoop
from adbgate.monitors.waiting import wait_until_ready
from adbgate.session.probe import Probe
from adbgate.timestamps import format_epoch
from adbgate_cli.tree.image import ROOT_TIMEOUT
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.records import Build, Deployment, Tried
from adbgate_cli.tree.unpushable import LOST

_ENLARGED = "8192K"


@contextmanager
def step(name: str) -> Iterator[None]:
    """Run the block as a named step: print `ok`, or raise ActionFailed with the step's name."""
    try:
        yield
    except (ActionFailed, QueryFailed, Unobservable, OSError) as error:
        raise ActionFailed(f"{name}: {error}") from None
    say(f"ok    {name}")


def begin_changes(feature: Feature, build: Build) -> None:
    """Withdraw the last deployment, and note the changes that a device may have from now on."""
    earlier = Tried.load(feature)
    Deployment.withdraw(feature)
    Tried(paths=sorted({*build.landed, *(earlier.paths if earlier else ())})).save(feature)


def device_at(target: Target, options: RunOptions) -> Device:
    """Open a device without starting its monitors: a deployment may be the cure for a bad boot."""
    return Device(open_device(target, options))


def read_baseline(device: Device) -> tuple[str, str]:
    """Pin the device, and return its clock and its boot id. It need not have finished booting."""
    probe = device.probe
    probe.session.transport.pin(probe.options.query_timeout)
    return format_epoch(probe.ask(NOW)), probe.ask(BOOT_ID)


def await_boot(device: Device, old_boot: str, advice: str = "", *, anew: bool = False) -> str:
    """Wait for a new boot, and return its id. `anew` is for a device that was not reached before."""
    wait = device.probe.options.wait
    say_once = cache(lambda lack: say(f"      waiting for {lack.what}"))

    def on_waiting(lack: Lack) -> None:
        say_once(lack)
        if lack is BOOT:
            _enlarge_the_log(Probe(device.probe.session, counts=False))

    try:
        lack = wait_until_ready(device.probe.session, wait, on_waiting, old_boot, anew=anew)
    except BootLoop as loop:
        raise ActionFailed(f"the device is {loop}. {advice}".rstrip()) from None
    if lack and not lack.may_last:
        raise ActionFailed(f"{lack.after(wait)}. {advice}".rstrip())
    if lack:
        say(f"      {lack.note}")
    return device.probe.ask(BOOT_ID)


def _enlarge_the_log(probe: Probe) -> None:
    """Keep a boot's log from wrapping before `feature verify`, a later process, can follow it."""
    with suppress(ActionFailed, QueryFailed, Unobservable):
        small = [name for name, size in probe.ask(sizes_of(*FOLLOWED)).items() if size.limit <= STOCK_SIZE]
        if small:
            BufferSize(",".join(small)).write(probe, _ENLARGED)
            say(f"      enlarged the log's buffers to {_ENLARGED}, until the next reboot")


def confirm_files(device: Device, build: Build, suffix: str = "") -> None:
    """Raise ActionFailed unless the device has each artifact, and each file that the build relies on."""
    for there, sha256 in build.on_device.items():
        with step(f"confirm {there}{suffix}"):
            _confirm(device, there, sha256)
    for there, sha256 in build.kept.items():
        with step(f"confirm {there}{suffix}, as last verified"):
            try:
                _confirm(device, there, sha256)
            except ActionFailed as error:
                raise ActionFailed(f"{error}; {LOST}") from None


def _confirm(device: Device, there: str, sha256: str) -> None:
    """Confirm one file, with root if it needs that."""
    try:
        confirm_file(device.probe, there, sha256)
    except Unobservable:
        # The shell may not read most daemons. adbd stays root, as the chain needs that too.
        set_root(device.probe, True, ROOT_TIMEOUT)
        confirm_file(device.probe, there, sha256)
