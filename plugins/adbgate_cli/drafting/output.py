"""Writes a new file, and never over an old one."""

import os
import sys
from pathlib import Path

from adbgate._util.console import without_ci_commands
from adbgate._util.refusal import Refused
from adbgate._util.writing import create_file
from adbgate_cli.drafting.errors import NotDrafted

STDOUT = "-"


def require_new(name: str) -> None:
    """Refuses early, before the device is asked. `write_new` does not rely on it."""
    if name == STDOUT:
        return
    if not name:
        raise Refused("FILE is empty")
    if os.path.lexists(name):
        raise Refused(f"{name} exists, and is never overwritten: remove it or name another file")
    if not os.path.isdir(folder := os.path.dirname(name) or "."):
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
