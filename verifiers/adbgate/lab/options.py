"""Validates the options that `pytest` and `adbgate verify` share."""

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
from adbgate.lab.option_flags import ALL, DEVICES, FAKES, LEASE_WAIT, is_given, values_of
from adbgate.model.record import RunOptions, Source
from adbgate.model.tags import parse_tags
from adbgate.session.events import Setup
from adbgate.session.recording.contents import Recording
from adbgate.session.recording.files import free_path, load

MOST_DEVICES = 256

Bugreport = Literal["never", "on-failure", "always"]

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

_SOAKS = ("--repeat", "--repeat-for")
_CONFLICTS = {
    "--pool": ("names the devices to choose from", (*DEVICES, *FAKES, "--replay")),
    "--replay": (
        "takes its devices and answers from the file",
        (*DEVICES, *FAKES, "--allow-skip", "--record", *_SOAKS),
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


def report_dir_of(given: Namespace) -> str | None:
    """Return --report-dir, which is needed before the options are validated."""
    return _value(given, "--report-dir") or None


def source_of(given: Namespace) -> Source:
    """Return where the answers will come from."""
    if is_given(given, "--replay"):
        return "replay"
    return "fake" if any(is_given(given, flag) for flag in FAKES) else "device"


def validate(given: Namespace, environ: Mapping[str, str], command: str) -> Options:
    """Return the options, or raise Refused. `command` is how the run was started, for a refusal's advice."""
    _refuse_conflicts(given)
    for flag in ("--fake-device", "--report-dir", "--record", "--replay"):
        if "" in values_of(given, flag):
            raise Refused(f"{flag} is empty")
    if len(set(values_of(given, "--replay"))) > 1:
        raise Refused("--replay is given more than once, and a run replays one file: run each by itself")
    for flag in ("--query-timeout", *_SOAKS):
        if _value(given, flag) == 0:
            raise Refused(f"{flag} must be more than 0")
    if any(not listed.strip(",") for listed in values_of(given, "--pool")):
        raise Refused("--pool is empty")
    options = Options(
        source=source_of(given),
        run=_run_options(given),
        targets=(),
        demo=is_given(given, "--demo"),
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
    flags = {flag for flag in ALL if is_given(given, flag)}
    for flag, (what_it_does, others) in _CONFLICTS.items():
        for other in others:
            if {flag, other} <= flags:
                raise Refused(f"{flag} {what_it_does}, so it cannot go with {other}")
    is_fake = not flags.isdisjoint(FAKES)
    for flag in DEVICES:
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
        allow_skip=is_given(given, "--allow-skip"),
        partial=is_given(given, "--partial"),
        fake_device="demo"
        if is_given(given, "--demo")
        else ",".join(values_of(given, "--fake-device")) or None,
        waivers=values_of(given, "--waivers"),
        tags=parse_tags(values_of(given, "--tags")),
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
        if not is_given(given, name)
    }
    run = replace(options.run, replay=path, **inherited)
    return replace(options, run=run, targets=recording.targets, replay=recording)


def _targets(given: Namespace, environ: Mapping[str, str], command: str) -> tuple[Target, ...]:
    """Return each named device once. Repeated options add up, or a device would be dropped without a word."""
    serials, groups = (
        values_of(given, "--pool") or values_of(given, "--serial"),
        values_of(given, "--cvd-group"),
    )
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
    return tuple(replace(target, connect=is_given(given, "--connect")) for target in distinct.values())


def _take(given: Namespace, targets: tuple[Target, ...]) -> int | None:
    """Return how many devices to take from the pool, or None if the targets are no pool."""
    if not is_given(given, "--pool"):
        return None
    take: int = _value(given, "--take", 1)
    size = len({shared_file(target, "") for target in targets})  # Two names may be one device.
    if not 1 <= take <= size:
        raise Refused(f"--take={take} is not from 1 to {size}, the number of devices in the pool")
    return take


def _value(given: Namespace, flag: str, default: object = None) -> Any:
    """Return the value of a setting's last use. What names devices, waivers or tags adds up instead."""
    if not is_given(given, flag):
        return default
    text = values_of(given, flag)[-1]
    try:
        return _CONVERTERS[flag](text) if flag in _CONVERTERS else text
    except ArgumentTypeError as error:
        raise Refused(f"{flag}={error}") from None
