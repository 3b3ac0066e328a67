"""What `init` and `snapshot` share: one look at one device, written to a new file."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from adbgate import options
from adbgate.drafting.errors import NotDrafted
from adbgate.drafting.output import STDOUT, require_new, write_new
from adbgate.errors import QueryFailed
from adbgate.ledger import Entry
from adbgate.probe import Probe
from adbgate.queries.properties import BOOT_COMPLETED
from adbgate.record import Check
from adbgate.text import visible, visible_lines
from adbgate.watch import Watch
from pytest_adbgate.targets import make_lab

_OPTIONS = ("--serial", "--fake-device", "--query-timeout")


def parser_for(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"adbgate {command}",
        description=description,
        epilog="Exit status: 0 when it is written, 1 when it could not be made, 2 when it is refused.",
        allow_abbrev=False,
    )

    def add(flag: str, **settings: Any) -> None:
        if flag in _OPTIONS:
            parser.add_argument(flag, **settings)
        else:
            parser.set_defaults(**{settings["dest"]: False if settings["action"] == "store_true" else None})

    options.declare(add)
    return parser


def look_and_write(command: str, given: argparse.Namespace, look: Callable[[Watch], str]) -> int:
    chosen = options.validate(given, os.environ, command)
    require_new(given.file)
    try:
        with ExitStack() as cleanup:
            text = look(_booted_device(chosen, cleanup))
        write_new(given.file, text)
    except (QueryFailed, NotDrafted) as error:
        why = f"query failed: {error}" if isinstance(error, QueryFailed) else str(error)
        print(f"adbgate: {visible_lines(why)}\nNothing was written.", file=sys.stderr)
        return 1
    if given.file != STDOUT:
        print(f"Wrote {visible(given.file)}")
    return 0


def _booted_device(chosen: options.Options, cleanup: ExitStack) -> Watch:
    entries: list[Entry] = []
    lab = make_lab(chosen, entries.append, cleanup)
    lab.open(lab.names[:1])
    watch = lab.ready(lab.names[0])
    if faults := [entry for entry in entries if isinstance(entry, Check)]:
        raise NotDrafted(f"{faults[0].subject}: {faults[0].message}")
    # Whatever a booting device has yet to start would later look new.
    if Probe(watch.session, watch.current).ask(BOOT_COMPLETED) != "1":
        raise NotDrafted("the device has not finished booting")
    return watch
