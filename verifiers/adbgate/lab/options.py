"""The options that `pytest` and `adbgate verify` share, and their validation."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

from adbgate._util.refusal import Refused
from adbgate._util.text import SECONDS_IN
from adbgate.adb.address import Target, parse_target, server_from
from adbgate.adb.shared_files import shared_file
from adbgate.lab import option_values
from adbgate.model.record import RunOptions, Source
from adbgate.model.tags import parse_tags
from adbgate.session.events import Setup
from adbgate.session.recording.contents import Recording
from adbgate.session.recording.files import free_path, load

MOST_DEVICES = 256
LEASE_WAIT = 600

Bugreport = Literal["never", "on-failure", "always"]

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

# They are applied by `validate`: pytest would exit 4 on a failing `type=`, not 2.
_CONVERTERS: dict[str, Callable[[str], object]] = {
    "--take": option_values.whole_number,
    "--lease-wait": option_values.seconds,
    "--since": option_values.since,
    "--allow-restarts": option_values.whole_number,
    "--wait": option_values.seconds,
    "--query-timeout": option_values.seconds,
    "--bugreport": partial(option_values.one_of, get_args(Bugreport)),
    "--repeat": option_values.whole_number,
    "--repeat-for": option_values.duration,
}

_DEVICES = ("--serial", "--cvd-group")
_FAKES = ("--fake-device", "--demo")
_SOAKS = ("--repeat", "--repeat-for")
_CONFLICTS = {
    "--pool": ("names the devices to choose from", (*_DEVICES, *_FAKES, "--replay")),
    "--replay": (
        "takes its devices and answers from the file",
        (*_DEVICES, *_FAKES, "--allow-skip", "--record", *_SOAKS),
    ),
    "--demo": ("is the healthy fake", ("--fake-device",)),
    "--record": ("would keep every answer of every round", _SOAKS),
}
"""By option, what it does, and the options that cannot go with it for that reason."""

_NO_TARGET = "no device was named, and adbgate never picks one"
_HOW_TO_NAME_ONE = """Run one of:
  {command} --serial=SERIAL
  ANDROID_SERIAL=SERIAL {command}
  {command} --fake-device=healthy"""


@dataclass(frozen=True)
class Options:
    """A run's options, validated."""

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
        """Word the refusal. `empty_source` is the option or variable that was given, and is empty."""
        self.reason = f"{empty_source} is empty: {_NO_TARGET}" if empty_source else _NO_TARGET
        super().__init__(f"{self.reason}. {_HOW_TO_NAME_ONE.format(command=command)}")


def declare(add_option: Callable[..., object]) -> None:
    """Declare every option, through argparse's `add_argument` or pytest's `addoption`."""
    for flag, (metavar, text) in _VALUES.items():
        add_option(flag, dest=_dest(flag), action="append", metavar=metavar, help=text)
    for flag, text in _SWITCHES.items():
        add_option(flag, dest=_dest(flag), action="count", help=text)


def any_given(given: Namespace) -> bool:
    """Return whether any of adbgate's options was given."""
    return any(_is_given(given, flag) for flag in (*_VALUES, *_SWITCHES))


def names_target(given: Namespace) -> bool:
    """Return whether an option says what to verify: devices, fakes or a recording."""
    return any(_is_given(given, flag) for flag in (*_DEVICES, *_FAKES, "--pool", "--replay"))


def merge(given: Namespace, into: Namespace) -> None:
    """Add the options of `given` to those of `into`, as if they came later on one command line."""
    for flag in (*_VALUES, *_SWITCHES):
        if _is_given(given, flag):
            earlier, later = getattr(into, _dest(flag), None), getattr(given, _dest(flag))
            setattr(into, _dest(flag), earlier + later if earlier else later)


def times_given(given: Namespace, switch: str) -> int:
    """Return how often a switch was given."""
    return getattr(given, _dest(switch), None) or 0


def report_dir_of(given: Namespace) -> str | None:
    """Return --report-dir, which is needed before the options are validated."""
    return _value(given, "--report-dir") or None


def source_of(given: Namespace) -> Source:
    """Return where the answers will come from."""
    if _is_given(given, "--replay"):
        return "replay"
    return "fake" if any(_is_given(given, flag) for flag in _FAKES) else "device"


def validate(given: Namespace, environ: Mapping[str, str], command: str) -> Options:
    """Return the options, or raise Refused. `command` is how the run was started, for a refusal's advice."""
    _refuse_conflicts(given)
    for flag in ("--fake-device", "--report-dir", "--record", "--replay"):
        if "" in _all(given, flag):
            raise Refused(f"{flag} is empty")
    if len(set(_all(given, "--replay"))) > 1:
        raise Refused("--replay is given more than once, and a run replays one file: run each by itself")
    for flag in ("--query-timeout", *_SOAKS):
        if _value(given, flag) == 0:
            raise Refused(f"{flag} must be more than 0")
    if any(not listed.strip(",") for listed in _all(given, "--pool")):
        raise Refused("--pool is empty")
    options = Options(
        source=source_of(given),
        run=_run_options(given),
        targets=(),
        demo=_is_given(given, "--demo"),
        report_dir=report_dir_of(given),
        bugreport=_value(given, "--bugreport", "never"),
        lease_wait=_value(given, "--lease-wait", LEASE_WAIT),
    )
    if options.source == "replay":
        return _with_recording(options, given)
    targets = _targets(given, environ, command) if options.source == "device" else ()
    record = _value(given, "--record")
    return replace(options, targets=targets, take=_take(given, targets), record=record and free_path(record))


def profiles_in(fake_device: str, cwd: str = ".") -> list[str]:
    """Return each profile in a run's `fake_device`. The path of a single one may itself hold a comma."""
    return [fake_device] if os.path.isfile(os.path.join(cwd, fake_device)) else fake_device.split(",")


def soak_words(run: RunOptions) -> list[str]:
    """Return the options that ask for the same soak again."""
    if run.repeat_for:
        unit = next(unit for unit in "dhms" if run.repeat_for % SECONDS_IN[unit] == 0)
        return [f"--repeat-for={run.repeat_for // SECONDS_IN[unit]}{unit}"]
    return [f"--repeat={run.repeat}"] if run.repeat else []


def _refuse_conflicts(given: Namespace) -> None:
    flags = {flag for flag in (*_VALUES, *_SWITCHES) if _is_given(given, flag)}
    for flag, (what_it_does, others) in _CONFLICTS.items():
        for other in others:
            if {flag, other} <= flags:
                raise Refused(f"{flag} {what_it_does}, so it cannot go with {other}")
    is_fake = not flags.isdisjoint(_FAKES)
    for flag in _DEVICES:
        if is_fake and flag in flags:
            raise Refused(f"{flag} names a real device, so it cannot go with a fake")
    if "--allow-skip" in flags and not is_fake:
        raise Refused("--allow-skip works only with a fake: on a real device, a skip is not a pass")
    if "--take" in flags and "--pool" not in flags:
        raise Refused("--take counts the devices of a pool, so it needs --pool")
    if flags.issuperset(_SOAKS):
        raise Refused("--repeat and --repeat-for each say when a soak ends: give one of them")


def _run_options(given: Namespace) -> RunOptions:
    return RunOptions(
        since=_value(given, "--since"),
        allow_restarts=_value(given, "--allow-restarts", 0),
        wait=_value(given, "--wait", 0),
        query_timeout=_value(given, "--query-timeout", RunOptions.query_timeout),
        allow_skip=_is_given(given, "--allow-skip"),
        partial=_is_given(given, "--partial"),
        fake_device="demo" if _is_given(given, "--demo") else ",".join(_all(given, "--fake-device")) or None,
        waivers=_all(given, "--waivers"),
        tags=parse_tags(_all(given, "--tags")),
        repeat=_value(given, "--repeat", 0),
        repeat_for=_value(given, "--repeat-for", 0),
    )


def _with_recording(options: Options, given: Namespace) -> Options:
    """Return the options of a replay: the recording's devices, and its options where none is given anew."""
    path = _value(given, "--replay")
    recording = load(path)
    if len(recording.targets) > MOST_DEVICES:
        raise Refused(f"--replay={path} holds more than {MOST_DEVICES} devices")
    inherited = {
        name: getattr(recording.options, name)
        for name in ("since", "allow_restarts", "wait", "fake_device")
        if not _is_given(given, name)
    }
    run = replace(options.run, replay=path, **inherited)
    return replace(options, run=run, targets=recording.targets, replay=recording)


def _targets(given: Namespace, environ: Mapping[str, str], command: str) -> tuple[Target, ...]:
    """Return each named device once. Repeated options add up, or a device would be dropped without a word."""
    serials, groups = _all(given, "--pool") or _all(given, "--serial"), _all(given, "--cvd-group")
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
    return tuple(replace(target, connect=_is_given(given, "--connect")) for target in distinct.values())


def _take(given: Namespace, targets: tuple[Target, ...]) -> int | None:
    """Return how many devices to take from the pool, or None if the targets are no pool."""
    if not _is_given(given, "--pool"):
        return None
    take: int = _value(given, "--take", 1)
    size = len({shared_file(target, "") for target in targets})  # Two names may be one device.
    if not 1 <= take <= size:
        raise Refused(f"--take={take} is not from 1 to {size}, the number of devices in the pool")
    return take


def _dest(flag: str) -> str:
    return "adbgate_" + flag.removeprefix("--").replace("-", "_")


def _is_given(given: Namespace, flag: str) -> bool:
    return bool(getattr(given, _dest(flag), None))


def _all(given: Namespace, flag: str) -> list[str]:
    """Return the text of each use of an option."""
    return getattr(given, _dest(flag), None) or []


def _value(given: Namespace, flag: str, default: object = None) -> Any:
    """Return the value of a setting's last use. What names devices, waivers or tags adds up instead."""
    if not _is_given(given, flag):
        return default
    text = _all(given, flag)[-1]
    try:
        return _CONVERTERS[flag](text) if flag in _CONVERTERS else text
    except ArgumentTypeError as error:
        raise Refused(f"{flag}={error}") from None
