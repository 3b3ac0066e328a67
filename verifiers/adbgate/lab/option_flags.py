"""Declares the options of a run, and says which were given. `options.py` validates them.

Every pytest run in a user's project loads this module, so it imports nothing of adbgate.
"""

from argparse import Namespace
from collections.abc import Callable

LEASE_WAIT = 600

_VALUES = {
    "--serial": ("S[,S...]", "the exact serial of each device, or SERIAL@HOST:PORT; beats ANDROID_SERIAL"),
    "--cvd-group": ("GROUP", "verify every instance of this Cuttlefish group"),
    "--pool": ("S,S...", "verify on whichever of these devices is free first; beats ANDROID_SERIAL"),
    "--take": ("N", "how many devices of the pool to lease (default 1)"),
    "--lease-wait": ("SECONDS", f"how long to queue for a device that is in use (default {LEASE_WAIT})"),
    "--fake-device": ("PROFILE[,PROFILE...]", "verify fakes: names from `adbgate profiles`, or TOML files"),
    "--record": ("FILE", "keep every device's exact answers in this new file"),
    "--replay": ("FILE", "take the answers from a file made by --record, and ask no device"),
    "--since": (
        "EPOCH|now",
        "ignore crashes and log lines from before this time on the device's clock, or from before the run",
    ),
    "--allow-restarts": ("N", "system_server restarts made on purpose in this boot (default 0)"),
    "--waivers": ("FILE", "a TOML file of [[waiver]] tables"),
    "--tags": ("TAG[,TAG...]", "run only the checks that have one of these tags"),
    "--wait": ("SECONDS", "first wait until the device is booted, up and unlocked (default 0)"),
    "--query-timeout": ("SECONDS", "total deadline of one query (default 30)"),
    "--bugreport": ("never|on-failure|always", "when to attach a device's bugreport (default never)"),
    "--repeat": ("N", "soak: run the suite N times, with one verdict"),
    "--repeat-for": ("TIME", "soak: run the suite again and again for this long, such as 90s, 30m, 8h or 2d"),
    "--report-dir": ("DIR", "write the reports exactly there (default reports/<run id>/)"),
}
_SWITCHES = {
    "--demo": "verify the healthy fake, as changed by the DEMO_* variables",
    "--connect": "adb connect each HOST:PORT serial, at the start and after root or a reboot",
    "--allow-skip": "with a fake only: exit 0 although a check was skipped",
    "--partial": "exit 0 if the part that -k, -m, node ids, --deselect, --lf or --sw select passes; "
    "the verdict is still INCOMPLETE",
}
ALL = (*_VALUES, *_SWITCHES)
DEVICES = ("--serial", "--cvd-group")
FAKES = ("--fake-device", "--demo")


def declare(add_option: Callable[..., object]) -> None:
    """Declare every option, through argparse's `add_argument` or pytest's `addoption`."""
    for flag, (metavar, text) in _VALUES.items():
        add_option(flag, dest=_dest(flag), action="append", metavar=metavar, help=text)
    for flag, text in _SWITCHES.items():
        add_option(flag, dest=_dest(flag), action="count", help=text)


def any_given(given: Namespace) -> bool:
    """Return whether any of adbgate's options was given."""
    return any(is_given(given, flag) for flag in ALL)


def names_target(given: Namespace) -> bool:
    """Return whether an option says what to verify: devices, fakes or a recording."""
    return any(is_given(given, flag) for flag in (*DEVICES, *FAKES, "--pool", "--replay"))


def merge(given: Namespace, into: Namespace) -> None:
    """Add the options of `given` to those of `into`, as if they came later on one command line."""
    for flag in ALL:
        if is_given(given, flag):
            earlier, later = getattr(into, _dest(flag), None), getattr(given, _dest(flag))
            setattr(into, _dest(flag), earlier + later if earlier else later)


def times_given(given: Namespace, switch: str) -> int:
    """Return how often a switch was given."""
    return getattr(given, _dest(switch), None) or 0


def _dest(flag: str) -> str:
    return "adbgate_" + flag.removeprefix("--").replace("-", "_")


def is_given(given: Namespace, flag: str) -> bool:
    """Return whether this option was given."""
    return bool(getattr(given, _dest(flag), None))


def values_of(given: Namespace, flag: str) -> list[str]:
    """Return the text of each use of an option."""
    return getattr(given, _dest(flag), None) or []
