"""`adbgate doctor`"""

import argparse
import os
import sys

from adbgate._util.console import write
from adbgate_cli.arguments import add_run_options
from adbgate_cli.doctor.examination import examine
from adbgate_cli.doctor.observation import render

_OPTIONS = {
    "--serial": "the exact serial of each device to ask, or SERIAL@HOST:PORT; beats ANDROID_SERIAL",
    "--cvd-group": "ask every instance of this Cuttlefish group",
    "--query-timeout": "total deadline of one query (default 30)",
    "--report-dir": "the folder that verify is to write to (default reports)",
}


def run(args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="adbgate doctor",
        description="Says what stands between this host and a verdict, and how to remove it. "
        "It changes nothing, starts no adb server, and asks only the devices that are named.",
        epilog="Exit status: 0 when nothing is in the way, 1 when something is, 2 when it is refused.",
        allow_abbrev=False,
    )
    add_run_options(parser, lambda flag: flag in _OPTIONS, _OPTIONS)
    problems = 0
    for observation in examine(parser.parse_args(args), os.environ):
        write(sys.stdout, render(observation))
        problems += observation.level == "problem"
    amount = "Nothing is" if not problems else "1 problem is" if problems == 1 else f"{problems} problems are"
    write(sys.stdout, f"{amount} in the way of a verdict.\n")
    return 1 if problems else 0
