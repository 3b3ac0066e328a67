"""The owner, group, mode and label of a pushed file.

Outside /data, adbd takes them from the tables of the image that the device runs, which know nothing of a new
file. Elsewhere it copies the owner's bits to everyone, so 0644 arrives as 0666.
"""

import stat
from pathlib import Path

from adbgate.android.files import file
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import tell
from adbgate_cli.tree.recipe import Artifact

Attributes = dict[str, str]

# In this order, since a change of owner clears the set-user-id bit.
_PROGRAMS = {"owner": "chown", "group": "chgrp", "mode": "chmod", "label": "chcon"}


def attributes_of(probe: Probe, path: str) -> Attributes:
    """Return a device file's owner, group, mode and label; nothing if there is no such file."""
    found = file(probe, path)
    if not found.regular:
        return {}
    label = {"label": str(found.label)} if found.labelled else {}
    return {"owner": str(found.owner), "group": str(found.group), "mode": str(found.mode)} | label


def give_attributes(
    probe: Probe, path: str, local: Path, replaced: Attributes, artifact: Artifact | None
) -> Attributes:
    """Set and return a pushed file's attributes: build.toml's, else the replaced file's, else adbd's."""
    arrived = attributes_of(probe, path)
    wanted = arrived | replaced
    if int(wanted["mode"], 8) & stat.S_IWOTH:
        wanted["mode"] = "0755" if local.stat().st_mode & stat.S_IXUSR else "0644"
    wanted |= artifact.model_dump(include=set(_PROGRAMS), exclude_none=True) if artifact else {}
    wanted["mode"] = wanted["mode"].zfill(4)
    # Only what differs is set, because chown would drop the capabilities that adbd gave the file.
    for key, program in _PROGRAMS.items():
        if key in wanted and wanted[key] != arrived.get(key):
            probe.ask(tell(program, wanted[key], path))
    confirm_attributes(probe, path, wanted)
    return wanted


def confirm_attributes(probe: Probe, path: str, wanted: Attributes) -> None:
    """Raise ActionFailed unless the file has these attributes."""
    found, seen = file(probe, path), attributes_of(probe, path)
    numbers = {"owner": str(found.uid), "group": str(found.gid)}
    for key, value in wanted.items():
        if value not in (seen.get(key), numbers.get(key)):
            advice = (
                "; the device's policy may lack that type, so deploy a full image" if key == "label" else ""
            )
            raise ActionFailed(f"its {key} is {seen.get(key, 'not shown')}, not {value}{advice}")


def described(attributes: Attributes) -> str:
    """Format attributes for a message."""
    return ", ".join(f"{key} {value}" for key, value in attributes.items())
