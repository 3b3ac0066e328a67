"""Plants the selftest's faults. None takes root, writes a file or touches an app of the user's.

Each is a block that gives the name by which a check must tell of the fault. Inside it nothing excuses the
fault. After it, the fault does not fail the run.
"""

import shlex
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

from adbgate._util.clock import sleep
from adbgate.android.crashes.buffer import CRASHES, awaits_dump, is_of
from adbgate.android.crashes.history import CrashHistory
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.raw_commands import run_raw
from adbgate.android.root import is_root
from adbgate.device import Device
from adbgate.model.applicability import not_applicable
from adbgate.monitors.restarts import START_COUNT
from adbgate.session.query import ANY_EXIT_CODE, Answer, whole_answer

NAME = "adbgate-selftest"
SHELL_APP = "com.android.shell"
"""It is on every Android. It runs as the shell, also to SELinux, and has no user's work open."""
DENIED_DOMAIN = "perfetto"
RECORD_SECONDS = 20
"""How long the record of a fault may take to appear."""

_LONGEST_ANR_SECONDS = 50
_STARTS_OF_A_BOOT_LOOP = 5
"""At so many starts of system_server in ten minutes, RescueParty begins to reset the device's settings."""
_ABORTED = 128 + 6
_SHELL_UID = 2000
_EXCUSE_SECONDS = 5
"""The checks inside the block have waited for the crash already."""
_BROADCAST_SECONDS = 10
_RESTART_SECONDS = 60
# The receiver ignores an action that it does not know. am waits for it, or until it has timed out.
_CALL_SHELL_APP = f"am broadcast --user 0 --receiver-foreground -a {NAME} -n {SHELL_APP}/.HeapDumpReceiver"


def _run(
    device: Device, what: str, command: str, exit_codes: Collection[int] = (0,), timeout: float | None = None
) -> Answer:
    """Run a command as a listed change."""
    with device.monitored.changes.making(device.probe, "run", f"`{command}`, for {what}"):
        return device.shell(command, exit_codes=exit_codes, timeout=timeout)


@contextmanager
def log_line(device: Device, name: str) -> Iterator[str]:
    _run(device, "a log line", f"log -p e -t {NAME} {name}")
    yield name


@contextmanager
def denial(device: Device, name: str) -> Iterator[str]:
    """Have perfetto, which has a domain of its own, read a file that it may not."""
    # Root's domain is never audited, and only a userdebug policy leaves it for perfetto's by itself.
    enter = f"runcon u:r:{DENIED_DOMAIN}:s0 " if is_root(device.probe) else ""
    answer = _run(device, "a denial", f"{enter}perfetto --txt -c /proc/version", exit_codes=(1,))
    # Having read the file, it quotes it as a bad configuration.
    if "Linux" in answer.stderr and device.selinux().mode == "enforcing":
        raise device.probe.cannot_see("could not be planted: this policy lets perfetto read /proc/version")
    yield DENIED_DOMAIN


@contextmanager
def native_crash(device: Device, name: str) -> Iterator[str]:
    """Have a new shell abort under a name of its own, since DropBox limits the entries of each name."""
    silencer = silenced_by(device.probe, CRASH_TAGS)
    if silencer:
        # With no record in the log to excuse it by, it would count as the build's.
        raise device.probe.cannot_see(f"was not planted: {silencer} would hide it; unset that, and reboot")
    with device.expect_crash(name, timeout=_EXCUSE_SECONDS):
        _run(device, "a native crash", f"exec -a {name} sh -c {shlex.quote('kill -ABRT $$')}", (_ABORTED,))
        yield name


@contextmanager
def cleared_buffer(device: Device, name: str) -> Iterator[str]:
    """Clear the crash buffer while it holds a crash."""
    probe = device.probe

    def is_streamed() -> bool:
        """Return whether the run has its own copy of the crash, by which to excuse it after the clear."""
        return any(is_of(one, name) and not awaits_dump(one) for one in CrashHistory(probe).streamed())

    with native_crash(device, name):
        if not probe.poll(is_streamed, bool, RECORD_SECONDS):
            raise probe.cannot_see("could not be planted: the crash buffer never showed the crash")
        sleep(1)  # For the rest of its dump.
        device.mark()
        _run(device, "a cleared buffer", "logcat -b crash -c")
        if any(is_of(crash, name) for crash in probe.ask(CRASHES)):
            raise probe.cannot_see("could not be planted: the crash buffer still holds the crash")
        yield name


def _start_shell_app(device: Device) -> int:
    """Start the Shell app's process, and return its pid."""
    _run(device, "a process to plant it in", _CALL_SHELL_APP)
    pids = [owner.pid for owner in device.process(SHELL_APP).owners if owner.uid == _SHELL_UID]
    if not pids:
        raise device.probe.cannot_see(f"could not be planted: {SHELL_APP} did not start")
    return pids[0]


@contextmanager
def java_crash(device: Device, name: str) -> Iterator[str]:
    """Crash the Shell app. Android shows no dialog for a first crash."""
    pid = _start_shell_app(device)
    with device.expect_crash(SHELL_APP, timeout=_EXCUSE_SECONDS):
        _run(device, "a Java crash", f"am crash --user 0 {pid}")
        yield SHELL_APP


@contextmanager
def anr(device: Device, name: str) -> Iterator[str]:
    """Send the Shell app a broadcast while it is stopped. Android kills a background app without a dialog."""
    multiplier = device.getprop("ro.hw_timeout_multiplier")
    seconds = _BROADCAST_SECONDS * (int(multiplier) if multiplier.isdecimal() else 1)
    if seconds > _LONGEST_ANR_SECONDS:
        not_applicable(f"an ANR takes {seconds} s on this device")
    pid = _start_shell_app(device)
    try:
        _run(device, "an ANR", f"kill -STOP {pid}")
        # From 14, an app that has waited for a CPU gets up to as long again.
        _run(device, "an ANR", _CALL_SHELL_APP, timeout=2 * seconds + RECORD_SECONDS)
    finally:
        # The ANR is filed once the app has given its stacks. Android may wait minutes for a stopped one.
        device.shell(f"kill -CONT {pid}", exit_codes=(0, 1))
    yield SHELL_APP


@contextmanager
def restart(device: Device, name: str) -> Iterator[str]:
    """Have system_server save its state and exit. It dies under the command, whatever that then says."""
    probe, command = device.probe, "am restart"
    starts = device.getprop(START_COUNT)
    if starts.isdecimal() and int(starts) + 1 >= _STARTS_OF_A_BOOT_LOOP:
        raise probe.cannot_see(
            f"was not planted: system_server has started {starts} times in this boot, and Android could take"
            " one more for a boot loop; run selftest again after its reboot"
        )
    with device.expect_restart():
        with device.monitored.changes.making(probe, "run", f"`{command}`, for a restart"):
            answer = run_raw(probe, command, whole_answer, ANY_EXIT_CODE, _RESTART_SECONDS, lambda _: True)
        if "Restart the system" not in answer.stdout:
            raise probe.cannot_see(f"could not be planted: {answer.complaint()}")
        yield ""


PLANTS: dict[str, Callable[[Device, str], AbstractContextManager[str]]] = {
    "log line": log_line,
    "denial": denial,
    "native crash": native_crash,
    "cleared buffer": cleared_buffer,
    "Java crash": java_crash,
    "ANR": anr,
    "restart": restart,
}
"""Each takes a name that no earlier fault has had."""
