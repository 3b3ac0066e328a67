"""Where all runs on this host, whoever starts them, keep what they share about a device."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from adbgate.adb.address import Target

# Not TMPDIR or the home folder, which differ between two jobs on one host.
FOLDER = "/tmp/adbgate-locks"


def shared_file(target: Target, suffix: str) -> Path:
    """Return the path of a device's lease or journal. Neither the file nor its folder need exist."""
    serial = re.sub(r"^(localhost|0\.0\.0\.0):", "127.0.0.1:", target.serial)
    name = hashlib.sha256(os.fsencode(f"{target.server} {serial}")).hexdigest()[:32]
    return Path(os.environ.get("ADBGATE_LOCK_DIR") or FOLDER, name + suffix)


def make_folder(folder: Path) -> None:
    """Make a folder that is open to all and not sticky, so that a run can replace a dead one's files."""
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o777)
