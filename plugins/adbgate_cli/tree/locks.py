"""The locks of a build and a deployment. Each dies with its process, so a crash leaves none behind."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from adbgate._util.refusal import Refused
from adbgate.adb.address import Target
from adbgate.lab.leases import Lease
from adbgate.lab.options import LEASE_WAIT
from adbgate.lab.tickets import Ticket
from adbgate.model.errors import NoLease


def lock(path: Path, what: str) -> AbstractContextManager[object]:
    """Take a file lock now, or raise Refused. `what` is the work, such as "a build of this tree"."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path, blocking=False, on_acquired=_write_pid).acquire()
    except Timeout:
        holder = path.read_bytes().strip()
        process = f" (process {holder.decode()})" if holder.isdigit() else ""
        raise Refused(f"{what} is already running{process}: wait for it to end") from None
    except OSError as error:
        raise Refused(f"{path}: cannot be used as a lock: {error.strerror}") from None


def lease_for_deployment(targets: Sequence[Target], seconds: float | None, cleanup: ExitStack) -> bool:
    """Lease the devices until `cleanup` closes, and return whether that took a wait.

    Without `seconds` it queues behind runs, but raises Refused if another deployment is in the way.
    """

    def refuse_a_second(target: Target, rival: Ticket) -> None:
        if seconds is None and rival.use == "deploy":
            state = "running" if rival.held else "waiting"
            raise Refused(
                f"a deployment to {target.name} is already {state} (process {rival.pid}): "
                "wait for it to end, or queue with --lease-wait=SECONDS"
            )

    lease = Lease(targets, "deploy")
    try:
        lease.acquire(LEASE_WAIT if seconds is None else seconds, cleanup, refuse_a_second)
    except NoLease as error:
        raise Refused(f"no lease: {error}") from None
    return lease.waited


def _write_pid(descriptor: int) -> None:
    with suppress(OSError):
        os.ftruncate(descriptor, 0)
        os.write(descriptor, b"%d\n" % os.getpid())
