"""The locks of a build and a deployment. Each dies with its process, so a crash leaves none behind."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.adb.shared_files import shared_file


def lock(path: Path, what: str) -> AbstractContextManager[object]:
    """Takes it now, or refuses. `what` is the work, such as "a build of this tree"."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path, blocking=False, on_acquired=_write_pid).acquire()
    except Timeout:
        holder = path.read_bytes().strip()
        process = f" (process {holder.decode()})" if holder.isdigit() else ""
        raise Refused(f"{what} is already running{process}: wait for it to end") from None
    except OSError as error:
        raise Refused(f"{path}: cannot be used as a lock: {error.strerror}") from None


def lock_device(target: Target) -> AbstractContextManager[object]:
    """One deployment at a time to a device, whichever tree, feature or user it comes from."""
    path = shared_file(target, ".lock")
    # The folder and the file stay, so the next user must be able to write to them.
    mask = os.umask(0)
    try:
        return lock(path, f"a deployment to {target.name}")
    finally:
        os.umask(mask)


def _write_pid(descriptor: int) -> None:
    with suppress(OSError):
        os.ftruncate(descriptor, 0)
        os.write(descriptor, b"%d\n" % os.getpid())
