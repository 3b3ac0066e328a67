"""A lock that dies with its process, so that a crash leaves nothing to clean up."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from adbgate._util.refusal import Refused


@contextmanager
def exclusive(path: Path, what: str) -> Iterator[None]:
    """Refuses at once when it is taken. `what` is the work, such as "a build of this tree"."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
    except OSError as error:
        raise Refused(f"{path}: cannot be used as a lock: {error.strerror}") from None
    # The file stays: were it removed, two processes could each lock a file of that name.
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = os.read(descriptor, 20).strip()
            process = f" (process {holder.decode()})" if holder.isdigit() else ""
            raise Refused(f"{what} is already running{process}: wait for it to end") from None
        except OSError as error:
            raise Refused(f"{path}: cannot be locked: {error.strerror}") from None
        with suppress(OSError):
            os.ftruncate(descriptor, 0)
            os.write(descriptor, b"%d\n" % os.getpid())
        yield
    finally:
        os.close(descriptor)
