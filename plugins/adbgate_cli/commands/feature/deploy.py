"""`adbgate feature deploy`"""

import argparse
import os
import shlex
from contextlib import ExitStack
from functools import partial

from adbgate._util.console import say
from adbgate._util.refusal import Refused, require_sockets
from adbgate.adb.address import Target, parse_target, server_from
from adbgate.lab.leases import lease_for_deployment
from adbgate.lab.option_flags import LEASE_WAIT
from adbgate.lab.option_values import seconds
from adbgate.model.errors import ActionFailed
from adbgate.model.record import RunOptions
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.commands.feature import add_feature_option
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.deploy.pushing import PushDeployment
from adbgate_cli.tree.deploy.restarting import ImageDeployment
from adbgate_cli.tree.freshness import current_build
from adbgate_cli.tree.records import Build, Deployment, timestamp
from adbgate_cli.tree.repos import require_all_ok


def run(args: list[str]) -> int:
    given = _parser().parse_args(args)
    options = RunOptions(wait=given.wait, query_timeout=given.query_timeout)
    group = _group(given)
    target = None if group else _target(given.serial)
    feature = feature_here(given.feature)
    if not given.dry_run:
        require_sockets()

    def plan() -> tuple[Build, PushDeployment | ImageDeployment]:
        require_all_ok(feature, f"the repositories of {feature.name} are not in order:")
        build = current_build(feature)
        if target:
            return build, PushDeployment(feature, build, target, options)
        return build, ImageDeployment(
            feature, build, group, server_from(os.environ), options, given.cvd_flags
        )

    build, deployment = plan()
    say(*deployment.product.notes())
    if given.dry_run:
        check = [f"refuse a device that does not take {deployment.product}"] if deployment.product else []
        say(*(f"would {line}" for line in [*check, *deployment.plan()]), "Dry run: nothing was changed.")
        return 0
    try:
        with ExitStack() as held:
            if lease_for_deployment(deployment.targets, given.lease_wait, held):
                build, deployment = plan()  # The tree or the group may have changed during the wait.
            Deployment(build_id=build.id, devices=deployment.run(), finished_at=timestamp()).save(feature)
    except (ActionFailed, OSError) as error:
        say(f"FAIL  {error}", "DEPLOY FAILED")
        return 1
    same = f"--serial={target.name}" if target else f"--cvd-group={group}"
    named = "" if given.feature is None else f" --feature={feature.name}"
    say(f"Next: adbgate feature verify{named} {shlex.quote(same)}", "DEPLOY OK")
    return 0


def _group(given: argparse.Namespace) -> str:
    """Return the Cuttlefish group that --full restarts, or "" for a push."""
    groups: list[str] = given.cvd_group
    if not given.full:
        if given.cvd_flags is not None:
            raise Refused("--cvd-flags needs --full")
        if groups:
            raise Refused("--cvd-group restarts a group, so it needs --full; to push, use --serial=SERIAL")
        return ""
    if given.serial:
        raise Refused("--full restarts a whole group, so it cannot go with --serial")
    if len(groups) != 1 or not groups[0]:
        raise Refused("--full needs exactly one --cvd-group=GROUP: adbgate never picks one")
    return groups[0]


def _target(serials: list[str]) -> Target:
    names = [name for listed in serials or [os.getenv("ANDROID_SERIAL", "")] for name in listed.split(",")]
    if not any(names):
        raise Refused(
            "no device was named, and adbgate never picks one: give --serial=SERIAL or ANDROID_SERIAL"
        )
    if len(names) > 1:
        raise Refused(f"a push goes to exactly one device, and {len(names)} are named")
    return parse_target(names[0], server_from(os.environ))


def _timeout(text: str) -> float:
    if not seconds(text):
        raise argparse.ArgumentTypeError("must be more than 0")
    return seconds(text)


def _parser() -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog="adbgate feature deploy",
        description="Puts the active feature's build on a device: root, remount, push and reboot. "
        "It confirms each step by looking, and stops at the first failure.",
        epilog="Exit status: 0 when deployed, 1 when a step failed, 2 when it is refused.",
    )
    add = parser.add_argument
    add_repeated = partial(add, action="append", default=[])
    add_seconds = partial(add, type=_timeout, metavar="SECONDS")
    add_repeated("--serial", help="the exact serial, or SERIAL@HOST:PORT; beats ANDROID_SERIAL")
    add("--full", action="store_true", help="push nothing, and restart a Cuttlefish group on a full build")
    add_repeated("--cvd-group", metavar="GROUP", help="the group that --full restarts")
    add(
        "--cvd-flags",
        metavar="FLAGS",
        help="for `cvd start`, in place of those that the group was launched with",
    )
    add_feature_option(parser)
    add("--dry-run", action="store_true", help="show the steps, and change nothing")
    add_seconds("--wait", default=600, help="for each boot, remount or push (default 600)")
    add_seconds(
        "--query-timeout", default=RunOptions.query_timeout, help="total deadline of one query (default 30)"
    )
    add_seconds(
        "--lease-wait",
        type=seconds,
        help=f"how long to queue for the device (default {LEASE_WAIT}, and not behind another deployment)",
    )
    return parser
