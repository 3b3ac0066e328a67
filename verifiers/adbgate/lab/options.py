"""The options that `pytest` and `adbgate verify` share, and their validation."""

import re
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, cast, get_args

from adbgate._util.refusal import Refused
from adbgate._util.text import SECONDS_IN
from adbgate.adb.address import Target, parse_target, server_from
from adbgate.adb.shared_files import shared_file
from adbgate.model.record import SINCE_NOW, RunOptions, Source
from adbgate.model.tags import parse_tags
from adbgate.session.events import Setup
from adbgate.session.recording.contents import Recording
from adbgate.session.recording.files import free_path, load
from adbgate.timestamps import parse_epoch

LONGEST_WAIT = 86_400
MOST_DEVICES = 256
LEASE_WAIT = 600

Bugreport = Literal["never", "on-failure", "always"]

# Values are taken as text and checked later: pytest would exit 4 on a failing `type=`, not 2.
_VALUES = {
    "--serial": ("S[,S...]", "the exact serial of each device, or SERIAL@HOST:PORT; beats ANDROID_SERIAL"),
    "--cvd-group": ("GROUP", "verify every instance of this Cuttlefish group"),
    "--pool": ("S,S...", "verify on whichever of these devices is free first; beats ANDROID_SERIAL"),
    "--take": ("N", "how many devices of the pool to lease (default 1)"),
    "--lease-wait": ("SECONDS", f"how long to queue for a device that is in use (default {LEASE_WAIT})"),
    "--fake-device": ("PROFILE", "verify a fake: a name from `adbgate profiles`, or a TOML file"),
    "--record": ("FILE", "keep every device's exact answers in this new file"),
    "--replay": ("FILE", "take the answers from a file made by --record, and ask no device"),
    "--since": (
        "EPOCH|now",
        "ignore crashes and log lines from before this time on the device's clock, or from before the run",
    ),
    "--allow-restarts": ("N", "system_server restarts made on purpose in this boot (default 0)"),
    "--waivers": ("FILE", "a TOML file of [[waiver]] tables"),
    "--tags": ("TAG[,TAG...]", "run only the checks that have one of these tags"),
    "--wait": ("SECONDS", "first wait for the device, its boot and the package service (default 0)"),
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
}

_SOAK = ("--repeat", "--repeat-for")

_NO_TARGET = "no device was named, and adbgate never picks one"
_HOW_TO_NAME_ONE = """Run one of:
  {command} --serial=SERIAL
  ANDROID_SERIAL=SERIAL {command}
  {command} --fake-device=healthy"""


@dataclass(frozen=True)
class Options:
    source: Source
    run: RunOptions
    targets: tuple[Target, ...]
    """Empty for a fake, which has no address until it is started."""
    demo: bool
    report_dir: str | None
    record: str | None = None
    """An absolute path."""
    replay: Recording | None = None
    bugreport: Bugreport = "never"
    take: int | None = None
    """Set when `targets` is a pool."""
    lease_wait: float = LEASE_WAIT
    suites: tuple[str, ...] = ()
    """The words that name the suite: bundled names, paths or pytest's node ids."""

    def as_event(self) -> Setup:
        """Return what the result collector needs to know of them."""
        return Setup(self.source, self.run, tuple(one.name for one in self.targets), self.report_dir)


class NoTarget(Refused):
    """No device was named."""

    def __init__(self, command: str, empty_source: str = "") -> None:
        """`empty_source` is the option or variable that was given, and is empty."""
        self.reason = f"{empty_source} is empty: {_NO_TARGET}" if empty_source else _NO_TARGET
        super().__init__(f"{self.reason}. {_HOW_TO_NAME_ONE.format(command=command)}")


def declare(add_option: Callable[..., object]) -> None:
    """Takes argparse's `add_argument` or pytest's `addoption`."""
    for flag, (metavar, text) in _VALUES.items():
        add_option(flag, dest=_dest(flag), action="append", metavar=metavar, help=text)
    for flag, text in _SWITCHES.items():
        add_option(flag, dest=_dest(flag), action="store_true", help=text)


def any_given(given: Namespace) -> bool:
    return any(getattr(given, _dest(flag), None) for flag in (*_VALUES, *_SWITCHES))


def merge(given: Namespace, into: Namespace) -> None:
    """Add the options of `given` to those of `into`, as if they came later on one command line."""
    for dest in map(_dest, _VALUES):
        if getattr(given, dest, None):
            setattr(into, dest, [*(getattr(into, dest, None) or ()), *getattr(given, dest)])
    for dest in map(_dest, _SWITCHES):
        if getattr(given, dest, False):
            setattr(into, dest, True)


def report_dir_of(given: Namespace) -> str | None:
    return _last(given, "--report-dir") or None


def source_of(given: Namespace) -> Source:
    if _last(given, "--replay"):
        return "replay"
    return "fake" if getattr(given, _dest("--demo"), False) or _last(given, "--fake-device") else "device"


def validate(given: Namespace, environ: Mapping[str, str], command: str) -> Options:
    """`command` is how the user started the run, for the advice in a refusal."""
    fake, demo = _last(given, "--fake-device"), getattr(given, _dest("--demo"))
    serials = getattr(given, _dest("--serial")) or []
    groups = getattr(given, _dest("--cvd-group")) or []
    record, replay = _last(given, "--record"), _last(given, "--replay")
    pool, lease_wait = _pool(given), _seconds(given, "--lease-wait", LEASE_WAIT)
    for flag in ("--serial", "--cvd-group", "--fake-device", "--demo", "--allow-skip", "--record", *_SOAK):
        if replay is not None and getattr(given, _dest(flag), None):
            raise Refused(
                f"--replay takes its devices and answers from the file, so it cannot go with {flag}"
            )
    if demo and fake is not None:
        raise Refused("--demo is the healthy fake, so it cannot go with --fake-device")
    fake = "demo" if demo else fake
    if fake is not None and (serials or groups):
        flag = "--serial" if serials else "--cvd-group"
        raise Refused(f"{flag} names a real device, so it cannot go with a fake")
    for flag in ("--fake-device", "--report-dir", "--record", "--replay"):
        if _last(given, flag) == "":
            raise Refused(f"{flag} is empty")
    run = RunOptions(
        since=_since(_last(given, "--since")),
        allow_restarts=_count(given, "--allow-restarts"),
        wait=_seconds(given, "--wait", 0),
        query_timeout=_seconds(given, "--query-timeout", RunOptions.query_timeout),
        allow_skip=getattr(given, _dest("--allow-skip")),
        fake_device=fake,
        waivers=getattr(given, _dest("--waivers")) or [],
        tags=parse_tags(getattr(given, _dest("--tags")) or []),
        repeat=_count(given, "--repeat"),
        repeat_for=_time(given, "--repeat-for"),
    )
    _check_soak(run, given)
    if not run.query_timeout:
        raise Refused("--query-timeout must be more than 0")
    if run.allow_skip and fake is None:
        raise Refused("--allow-skip works only with a fake: on a real device, a skip is not a pass")
    bugreport = _bugreport(_last(given, "--bugreport"))
    if replay:
        return replace(_replaying(replay, run, given), bugreport=bugreport)
    targets = () if fake else _targets(pool or serials, groups, environ, command)
    take = _take(given, targets) if pool else None
    record = record and free_path(record)
    if getattr(given, _dest("--connect")):
        targets = tuple(replace(target, connect=True) for target in targets)
    chosen = Options(source_of(given), run, targets, demo, report_dir_of(given), record, bugreport=bugreport)
    return replace(chosen, take=take, lease_wait=lease_wait)


def _pool(given: Namespace) -> list[str]:
    pool: list[str] = getattr(given, _dest("--pool")) or []
    if not pool and _last(given, "--take") is not None:
        raise Refused("--take counts the devices of a pool, so it needs --pool")
    for flag in ("--serial", "--cvd-group", "--fake-device", "--demo", "--replay"):
        if pool and getattr(given, _dest(flag)):
            raise Refused(f"--pool names the devices to choose from, so it cannot go with {flag}")
    if any(not listed.strip(",") for listed in pool):
        raise Refused("--pool is empty")
    return pool


def _take(given: Namespace, pool: tuple[Target, ...]) -> int:
    take = 1 if _last(given, "--take") is None else _count(given, "--take")
    size = len({shared_file(target, "") for target in pool})  # Two names may be one device.
    if not 1 <= take <= size:
        raise Refused(f"--take={take} is not from 1 to {size}, the number of devices in the pool")
    return take


def soak_words(run: RunOptions) -> list[str]:
    """The options that ask for the same soak again."""
    if run.repeat_for:
        unit = next(unit for unit in "dhms" if run.repeat_for % SECONDS_IN[unit] == 0)
        return [f"--repeat-for={run.repeat_for // SECONDS_IN[unit]}{unit}"]
    return [f"--repeat={run.repeat}"] if run.repeat else []


def _check_soak(run: RunOptions, given: Namespace) -> None:
    flags = [flag for flag in _SOAK if _last(given, flag) is not None]
    if len(flags) > 1:
        raise Refused("--repeat and --repeat-for each say when a soak ends: give one of them")
    if flags and not run.soaks:
        raise Refused(f"{flags[0]} must be more than 0")
    if flags and _last(given, "--record"):
        raise Refused(f"--record would keep every answer of every round, so it cannot go with {flags[0]}")


def _replaying(path: str, run: RunOptions, given: Namespace) -> Options:
    recording = load(path)
    if len(recording.targets) > MOST_DEVICES:
        raise Refused(f"--replay={path} holds more than {MOST_DEVICES} devices")
    inherited = {
        name: getattr(recording.options, name)
        for name in ("since", "allow_restarts", "wait", "fake_device")
        if _last(given, name) is None
    }
    run = replace(run, replay=path, **inherited)
    return Options("replay", run, recording.targets, False, report_dir_of(given), replay=recording)


def _targets(
    serials: list[str], groups: list[str], environ: Mapping[str, str], command: str
) -> tuple[Target, ...]:
    """Repeated options add up: keeping only the last would drop a device without a word."""
    names = [name for listed in serials for name in listed.split(",")]
    if not (names or groups) and "ANDROID_SERIAL" in environ:
        names = [environ["ANDROID_SERIAL"]]
    if not (names or groups):
        raise NoTarget(command)
    if names and not any(names):
        raise NoTarget(command, "--serial" if serials else "ANDROID_SERIAL")
    server = server_from(environ)
    targets = [parse_target(name, server) for name in names]
    if groups:
        from adbgate.lab.cuttlefish import group_targets

        targets += [target for group in groups for target in group_targets(group, server)]
    distinct: dict[object, Target] = {}
    for target in targets:
        known = distinct.setdefault((target.serial, target.server), target)
        if target.missing and not known.missing:
            distinct[target.name] = target
    if len(distinct) > MOST_DEVICES:
        raise Refused(f"{len(distinct)} devices are named, and a run takes at most {MOST_DEVICES}")
    return tuple(distinct.values())


def _dest(flag: str) -> str:
    return "adbgate_" + flag.removeprefix("--").replace("-", "_")


def _last(given: Namespace, flag: str) -> str | None:
    values: list[str] | None = getattr(given, _dest(flag), None)
    return values[-1] if values else None


def _since(text: str | None) -> str | None:
    try:
        if text is not None and text != SINCE_NOW:
            parse_epoch(text)
    except ValueError:
        raise Refused(f"--since={text!r} is not epoch seconds, such as 1790000000.25, or now") from None
    return text


def _bugreport(text: str | None) -> Bugreport:
    if text is not None and text not in get_args(Bugreport):
        raise Refused(f"--bugreport={text!r} is not never, on-failure or always")
    return cast(Bugreport, text or "never")


def _count(given: Namespace, flag: str) -> int:
    text = _last(given, flag)
    if text is not None and not re.fullmatch("[0-9]{1,9}", text):
        raise Refused(f"{flag}={text!r} is not a whole number")
    return int(text or 0)


def _time(given: Namespace, flag: str) -> int:
    if (text := _last(given, flag)) is None:
        return 0
    if not re.fullmatch("[0-9]{1,6}[smhd]", text):
        raise Refused(f"{flag}={text!r} is not a whole number with a unit, such as 90s, 30m, 8h or 2d")
    return int(text[:-1]) * SECONDS_IN[text[-1]]


def _seconds(given: Namespace, flag: str, default: float) -> float:
    text = _last(given, flag)
    if text is None:
        return default
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?|\.[0-9]+", text) or float(text) > LONGEST_WAIT:
        raise Refused(f"{flag}={text!r} is not a number of seconds, up to {LONGEST_WAIT}")
    return float(text)
