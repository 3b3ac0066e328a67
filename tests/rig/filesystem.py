"""Lays out the root file system of a stand-in device."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

from rig.android import EVENT_TAGS, HIDDEN_LABEL, PUBLIC_LABEL, TOOLS
from rig.host import ADBD

SHELL_UID = 2000
DEVICE_NODES = ("null", "zero", "random", "urandom")
WATCHED_TOYS = ("cat", "date", "pidof", "sha256sum")
TOOL_SCRIPT = """#!/bin/sh
echo "{name} $*" >>/rig/calls
[ -f /rig/before/{name} ] && . /rig/before/{name}
exec {program} {name} "$@"
"""


def lay_out(root: Path, state: dict) -> None:
    for folder in ("bin", "dev/pts", "etc", "proc", "usr", "rig/before", "system/bin", "data/local/tmp"):
        (root / folder).mkdir(parents=True)
    (root / "lib").symlink_to("usr/lib")
    (root / "lib64").symlink_to("usr/lib64")
    for shell in ("bin/sh", "system/bin/sh"):
        (root / shell).symlink_to("/usr/bin/mksh")
    (root / "etc/passwd").write_text(f"root:x:0:0::/:/bin/sh\nshell:x:{SHELL_UID}:{SHELL_UID}::/:/bin/sh\n")
    (root / "etc/group").write_text(f"root:x:0:\nshell:x:{SHELL_UID}:\n")
    shutil.copy(ADBD, root / "rig/adbd")
    shutil.copy(Path(__file__).with_name("android.py"), root / "rig")
    programs = dict.fromkeys(WATCHED_TOYS, "/usr/bin/toybox")
    programs |= dict.fromkeys(TOOLS, "/usr/bin/python3 -IS /rig/android.py")
    for name, program in programs.items():
        (root / "system/bin" / name).write_text(TOOL_SCRIPT.format(name=name, program=program))
        (root / "system/bin" / name).chmod(0o755)
    for toy in {"toybox", *subprocess.check_output(["toybox"], text=True).split()} - {"sh", *programs}:
        (root / "system/bin" / toy).symlink_to("/usr/bin/toybox")
    files = {f"/rig/before/{name}": script for name, script in state["before"].items()} | state["files"]
    files |= {
        "/rig/state.json": json.dumps(state),
        "/rig/calls": "",
        "/rig/journal": "",
        "/rig/boot_id": f"{uuid.uuid4()}\n",
    }
    files["/system/etc/event-log-tags"] = "".join(f"{number} {tag}\n" for tag, number in EVENT_TAGS.items())
    files |= {f"/dev/{name}": "" for name in DEVICE_NODES}
    files |= {f"/dev/__properties__/{label}": "" for label in (PUBLIC_LABEL, HIDDEN_LABEL)}
    for name, text in files.items():
        (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        (root / name[1:]).write_text(text)
    (root / "dev/__properties__" / HIDDEN_LABEL).chmod(0o600)
    (root / "dev/ptmx").symlink_to("pts/ptmx")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        (root / "dev" / name).symlink_to(f"/proc/self/fd/{number}")
    for path in (*(root / "rig").rglob("*"), root / "rig", root / "data/local/tmp"):
        os.chown(path, SHELL_UID, SHELL_UID)
