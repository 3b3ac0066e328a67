"""Lays out the root file system of a stand-in device."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

from rig.android import TOOLS
from rig.host import ADBD

SHELL_UID = 2000
WATCHED_TOYS = ("cat", "date", "pidof", "sha256sum")
TOOL_SCRIPT = """#!/bin/sh
echo "{name} $*" >>/rig/calls
[ -f /rig/before/{name} ] && . /rig/before/{name}
exec {program} {name} "$@"
"""


def lay_out(root: Path, state: dict) -> None:
    for folder in ("bin", "dev", "etc", "proc", "usr", "rig/before", "system/bin", "data/local/tmp"):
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
    files |= {"/rig/state.json": json.dumps(state), "/rig/calls": "", "/rig/boot_id": f"{uuid.uuid4()}\n"}
    for name, text in files.items():
        (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        (root / name[1:]).write_text(text)
    for path in (*(root / "rig").rglob("*"), root / "rig", root / "data/local/tmp"):
        os.chown(path, SHELL_UID, SHELL_UID)
