"""Writes a new file, and never over an old one."""

import os
import sys
from pathlib import Path

from adbgate.drafting.errors import NotDrafted
from adbgate.errors import Refused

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
    data, created = text.encode(), False
    try:
        if name == STDOUT:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            return
        with open(name, "xb") as file:
            created = True
            file.write(data)
    except OSError as error:
        if created:  # Half a spec would pass with fewer checks.
            Path(name).unlink(missing_ok=True)
        raise NotDrafted(f"cannot write {name}: {error.strerror}") from None
