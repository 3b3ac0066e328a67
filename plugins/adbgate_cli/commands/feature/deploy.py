"""`adbgate feature deploy`"""

import argparse
import os
import shlex
from collections.abc import Mapping

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target, parse_target, server_from
from adbgate.lab.options import LONGEST_WAIT
from adbgate.model.record import RunOptions
from adbgate_cli.tree.active import feature_here


def run(args: list[str]) -> int:
    given = _parser().parse_args(args)
    options = RunOptions(wait=given.wait, query_timeout=given.query_timeout)
    group = _group(given)
    target = None if group else _target(given.serial, os.environ)

    # This loads adbutils, which --help has no need of.
    from adbgate_cli.tree.deploy import flow
    from adbgate_cli.tree.deploy.steps import StepFailed

    feature = feature_here()
    build = flow.deployable_build(feature)
    way = (
        flow.by_push(feature, build, target, options)
        if target
        else flow.by_restart(feature, build, group, server_from(os.environ), options)
    )
    if given.dry_run:
        for line in way.plan():
            say(f"would {line}")
        say("Dry run: nothing was changed.")
        return 0
    try:
        flow.deploy(feature, build, way, say)
    except (StepFailed, OSError) as error:
        say(f"FAIL  {error}")
        say("DEPLOY FAILED")
        return 1
    same = f"--serial={target.name}" if target else f"--cvd-group={group}"
    say(f"Next: adbgate feature verify {shlex.quote(same)}")
    say("DEPLOY OK")
    return 0


def _group(given: argparse.Namespace) -> str:
    groups: list[str] = given.cvd_group
    if not given.full:
        if groups:
            raise Refused("--cvd-group restarts a group, so it needs --full; to push, use --serial=SERIAL")
        return ""
    if given.serial:
        raise Refused("--full restarts a whole group, so it cannot go with --serial")
    if len(groups) != 1 or not groups[0]:
        raise Refused("--full needs exactly one --cvd-group=GROUP: adbgate never picks one")
    return groups[0]


def _target(serials: list[str], environ: Mapping[str, str]) -> Target:
    names = [name for listed in serials or [environ.get("ANDROID_SERIAL", "")] for name in listed.split(",")]
    if not any(names):
        raise Refused(
            "no device was named, and adbgate never picks one: give --serial=SERIAL or ANDROID_SERIAL"
        )
    if len(names) > 1:
        raise Refused(f"a push goes to exactly one device, and {len(names)} are named")
    return parse_target(names[0], server_from(environ))


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= LONGEST_WAIT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds, above 0 and up to {LONGEST_WAIT}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="adbgate feature deploy",
        description="Puts the active feature's build on a device: root, remount, push and reboot. "
        "It confirms each step by looking, and stops at the first failure.",
        epilog="Exit status: 0 when deployed, 1 when a step failed, 2 when it is refused.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--serial",
        action="append",
        default=[],
        help="the exact serial, or SERIAL@HOST:PORT; beats ANDROID_SERIAL",
    )
    add("--full", action="store_true", help="push nothing, and restart a Cuttlefish group on a full build")
    add("--cvd-group", action="append", default=[], metavar="GROUP", help="the group that --full restarts")
    add("--dry-run", action="store_true", help="show the steps, and change nothing")
    add(
        "--wait",
        type=_seconds,
        default=600,
        metavar="SECONDS",
        help="for each boot, remount or push (default 600)",
    )
    add(
        "--query-timeout",
        type=_seconds,
        default=RunOptions.query_timeout,
        metavar="SECONDS",
        help="total deadline of one query (default 30)",
    )
    return parser
