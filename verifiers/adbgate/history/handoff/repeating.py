"""Builds the shell commands that repeat a run from the top of its unpacked zip."""

import posixpath
import shlex

from adbgate._util.text import visible
from adbgate.history.handoff.members import PROFILES, RECORDING, SUITE, WAIVERS, Handoff
from adbgate.lab.options import soak_words
from adbgate.model.record import Record, RunOptions, Status


def repeat_commands(handoff: Handoff) -> dict[str, str]:
    """Return each command, by where it takes its answers from."""
    record = handoff.record
    targets = {}
    if RECORDING in handoff.members:
        targets["From the recording, with no device"] = f"--replay={_path(handoff, RECORDING)}"
    if handoff.fake == "demo":
        targets["On the same fake, given the same DEMO_* variables"] = "--demo"
    elif handoff.fake:
        profile = _path(handoff, handoff.fake) if handoff.fake.startswith(f"{PROFILES}/") else handoff.fake
        targets["On the same fake"] = f"--fake-device={profile}"
    else:
        targets["On a device with this build; put in its serial"] = f"--serial={_serial(record)}"
    return {where: _command(handoff, target) for where, target in targets.items()}


def _serial(record: Record) -> str:
    """Return the name of the device that did worst."""
    if record.on_a_fake or not record.devices:
        return "SERIAL"
    worst = (c.device for status in (Status.FAIL, Status.SKIP) for c in record.checks if c.status is status)
    return next(filter(None, worst), record.devices[0].name)


def _command(handoff: Handoff, target: str) -> str:
    members = [_path(handoff, word) if word.partition("/")[0] == SUITE else word for word in handoff.suite]
    words = ["adbgate", "verify", *(members or ["SUITE"]), target, *_options(handoff)]
    command = shlex.join(map(visible, words))
    return command if handoff.cwd == "." else f"(cd {shlex.quote(visible(handoff.cwd))} && {command})"


def _options(handoff: Handoff) -> list[str]:
    options, usual = handoff.record.options, RunOptions()
    words = [f"--since={options.since}"] if options.since is not None else []
    # A replay would otherwise take the recording's number, which that run may have overridden.
    if options.allow_restarts or handoff.record.source == "replay":
        words.append(f"--allow-restarts={options.allow_restarts}")
    if options.wait != usual.wait:
        words.append(f"--wait={_seconds(options.wait)}")
    if options.query_timeout != usual.query_timeout:
        words.append(f"--query-timeout={_seconds(options.query_timeout)}")
    if WAIVERS in handoff.members:
        words.append(f"--waivers={_path(handoff, WAIVERS)}")
    if options.tags:
        words.append(f"--tags={','.join(options.tags)}")
    return words + soak_words(options)


def _seconds(seconds: float) -> str:
    return f"{seconds:f}".rstrip("0").rstrip(".")


def _path(handoff: Handoff, name: str) -> str:
    """Return the path of a file in the zip from the command's working folder.

    The ./ keeps it from being read as an option or a bundled name.
    """
    if handoff.cwd == ".":
        return name
    path = posixpath.relpath(f"/{name}", f"/{handoff.cwd}")
    return path if path.startswith(".") else f"./{path}"
