"""What `init` and `snapshot` share: one look at one device, written to a new file."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack

from adbgate._util.console import say, write
from adbgate._util.text import visible_lines
from adbgate.android.properties import BOOT_COMPLETED
from adbgate.lab import options
from adbgate.lab.lab import Lab
from adbgate.model.errors import QueryFailed
from adbgate.model.record import Check
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.session.events import Event
from adbgate.session.probe import Probe
from adbgate_cli.arguments import add_run_options
from adbgate_cli.drafting.errors import NotDrafted
from adbgate_cli.drafting.output import STDOUT, require_new, write_new
from adbgate_cli.targets import targets_of

_OPTIONS = ("--serial", "--fake-device", "--query-timeout")


def parser_for(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"adbgate {command}",
        description=description,
        epilog="Exit status: 0 when it is written, 1 when it could not be made, 2 when it is refused.",
        allow_abbrev=False,
    )
    add_run_options(parser, lambda flag: flag in _OPTIONS)
    return parser


def look_and_write(command: str, given: argparse.Namespace, look: Callable[[MonitoredDevice], str]) -> int:
    chosen = options.validate(given, os.environ, command)
    require_new(given.file)
    try:
        with ExitStack() as cleanup:
            text = look(_booted_device(chosen, cleanup))
        write_new(given.file, text)
    except (QueryFailed, NotDrafted) as error:
        why = f"query failed: {error}" if isinstance(error, QueryFailed) else str(error)
        write(sys.stderr, f"adbgate: {visible_lines(why)}\nNothing was written.\n")
        return 1
    if given.file != STDOUT:
        say(f"Wrote {given.file}")
    return 0


def _booted_device(chosen: options.Options, cleanup: ExitStack) -> MonitoredDevice:
    events: list[Event] = []
    lab = Lab(targets_of(chosen, cleanup), chosen, events.append)
    monitored = lab.ready(lab.names[0])
    if faults := [event for event in events if isinstance(event, Check)]:
        raise NotDrafted(f"{faults[0].subject}: {faults[0].message}")
    # Whatever a booting device has yet to start would later look new.
    if Probe(monitored.session, monitored.current).ask(BOOT_COMPLETED) != "1":
        raise NotDrafted("the device has not finished booting")
    return monitored
