"""One deployment at a time to a device, whichever tree, feature or user it comes from."""

import hashlib
import os
import re
from contextlib import ExitStack
from pathlib import Path

from adbgate.adb.address import Target
from adbgate_cli.tree.locks import exclusive

# Not TMPDIR or the home folder, which differ between two jobs on one host.
FOLDER = "/tmp/adbgate-locks"


def lock(target: Target, held: ExitStack) -> None:
    serial = re.sub(r"^(localhost|0\.0\.0\.0):", "127.0.0.1:", target.serial)
    name = hashlib.sha256(os.fsencode(f"{target.server} {serial}")).hexdigest()[:32]
    path = Path(os.environ.get("ADBGATE_LOCK_DIR") or FOLDER, f"{name}.lock")
    # The file stays, so the next user must be able to open it.
    mask = os.umask(0)
    try:
        held.enter_context(exclusive(path, f"a deployment to {target.name}"))
    finally:
        os.umask(mask)
