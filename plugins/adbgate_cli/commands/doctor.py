"""`adbgate doctor`"""

import argparse
import os
import sys
from collections.abc import Iterator

from adbgate._util.console import safe_lines, say, write
from adbgate._util.refusal import Refused
from adbgate.adb.address import Target, server_from
from adbgate.lab import options
from adbgate_cli.arguments import RefusingParser, add_run_options
from adbgate_cli.doctor.host import examine_host
from adbgate_cli.doctor.observation import Observation, problem

_OPTIONS = {
    "--serial": "the exact serial of each device to ask, or SERIAL@HOST:PORT; beats ANDROID_SERIAL",
    "--cvd-group": "ask every instance of this Cuttlefish group",
    "--query-timeout": "total deadline of one query (default 30)",
    "--report-dir": "the folder that verify is to write to (default reports)",
}


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate doctor",
        description="Says what stands between this host and a verdict, and how to remove it. "
        "It changes nothing, starts no adb server, and asks only the devices that are named.",
        epilog="Exit status: 0 when nothing is in the way, 1 when something is, 2 when it is refused.",
    )
    add_run_options(parser, lambda flag: flag in _OPTIONS, _OPTIONS)
    problems = 0
    for level, subject, message, remedy in _examine(parser.parse_args(args)):
        lines = [f"{level:<8} {subject}: {message}"]
        if remedy:
            lines.append(f"{'':<8} remedy: {remedy}")
        write(sys.stdout, safe_lines(lines, cut=True))
        problems += level == "problem"
    amount = "Nothing is" if not problems else "1 problem is" if problems == 1 else f"{problems} problems are"
    say(f"{amount} in the way of a verdict.")
    return 1 if problems else 0


def _examine(given: argparse.Namespace) -> Iterator[Observation]:
    """Yield the observations, going on after a problem. Raise Refused only for a bad option's value."""
    # With a fake in place of the targets, only the other options are validated.
    untargeted = {"adbgate_serial": None, "adbgate_cvd_group": None, "adbgate_fake_device": ["healthy"]}
    chosen = options.validate(argparse.Namespace(**vars(given) | untargeted), {}, "adbgate doctor")
    yield from examine_host(chosen.report_dir)
    try:
        server = server_from(os.environ)
    except Refused as error:
        yield problem("adb server", str(error), "correct or unset the variable")
        return
    targets: tuple[Target, ...] = ()
    try:
        targets = options.validate(given, os.environ, "adbgate doctor").targets
    except Refused as error:
        why = error.reason if isinstance(error, options.NoTarget) else str(error)
        remedy = "name a device with --serial=SERIAL, ANDROID_SERIAL or --cvd-group=GROUP"
        yield problem("target", why, remedy)
    try:
        from adbgate_cli.doctor.devices import examine_servers
    except ImportError as error:
        yield problem("adb server", f"cannot be asked: {error}", "install adbgate's dependencies again")
        return
    yield from examine_servers(server, targets, chosen.run)
