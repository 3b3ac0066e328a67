"""What `init` and `snapshot` share: they query one device, and write the answer to a new file."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from adbgate._util.console import say, without_ci_commands, write
from adbgate._util.refusal import Refused, require_sockets
from adbgate._util.text import visible_lines
from adbgate._util.writing import create_file
from adbgate.android.properties import BOOT_COMPLETED
from adbgate.device import Device
from adbgate.lab import options
from adbgate.lab.fake import with_fake_served
from adbgate.lab.lab import Lab
from adbgate.model.errors import QueryFailed
from adbgate.model.record import CheckResult
from adbgate.session.events import Event
from adbgate_cli.arguments import RefusingParser, add_run_options

STDOUT = "-"
_OPTIONS = ("--serial", "--fake-device", "--query-timeout")


class NotDrafted(Exception):
    """The device was asked, and nothing is written. Exit status 1."""


def parser_for(command: str, description: str) -> argparse.ArgumentParser:
    parser = RefusingParser(
        prog=f"adbgate {command}",
        description=description,
        epilog="Exit status: 0 when it is written, 1 when it could not be made, 2 when it is refused.",
    )
    add_run_options(parser, lambda flag: flag in _OPTIONS)
    return parser


def write_from_device(command: str, given: argparse.Namespace, make_text: Callable[[Device], str]) -> int:
    """Open the device, write what `make_text` makes of it to FILE, and return the exit status."""
    chosen = options.validate(given, os.environ, command)
    _require_new(given.file)
    require_sockets()
    try:
        with ExitStack() as cleanup:
            text = make_text(_booted_device(chosen, cleanup))
        write_new(given.file, text)
    except (QueryFailed, NotDrafted) as error:
        why = f"query failed: {error}" if isinstance(error, QueryFailed) else str(error)
        write(sys.stderr, f"adbgate: {visible_lines(why)}\nNothing was written.\n")
        return 1
    if given.file != STDOUT:
        say(f"Wrote {given.file}")
    return 0


def _booted_device(chosen: options.Options, cleanup: ExitStack) -> Device:
    events: list[Event] = []
    lab = Lab(with_fake_served(chosen, cleanup), events.append)
    if len(lab.names) > 1:
        raise Refused(f"{len(lab.names)} devices are named, and this command asks one")
    device = Device(lab.ready(lab.names[0]))
    device.probe.shared = device.probe.session.answers.current
    faults = [event for event in events if isinstance(event, CheckResult)]
    if faults:
        raise NotDrafted(f"{faults[0].subject}: {faults[0].message}")
    # Whatever a booting device has yet to start would later look new.
    if device.probe.ask(BOOT_COMPLETED) != "1":
        raise NotDrafted("the device has not finished booting")
    return device


def _require_new(name: str) -> None:
    """Raise Refused unless the file is new, before the device is asked. `write_new` checks again."""
    if name == STDOUT:
        return
    if not name:
        raise Refused("FILE is empty")
    if os.path.lexists(name):
        raise Refused(f"{name} exists, and is never overwritten: remove it or name another file")
    folder = os.path.dirname(name) or "."
    if not os.path.isdir(folder):
        raise Refused(f"cannot write {name}: there is no folder {folder}")


def write_new(name: str, text: str) -> None:
    try:
        if name == STDOUT:
            sys.stdout.buffer.write(without_ci_commands(text).encode())
            sys.stdout.buffer.flush()
        else:
            create_file(Path(name), text.encode())  # Half a spec would pass with fewer checks.
    except OSError as error:
        raise NotDrafted(f"cannot write {name}: {error.strerror}") from None
