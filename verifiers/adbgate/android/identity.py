"""Works out which device a session is on, and whether two sessions are on one."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import partial

from adbgate._util.background import in_background
from adbgate._util.clock import wall_time
from adbgate.adb.frames import ShellStream
from adbgate.adb.identity import FINGERPRINT, SERIAL_NUMBER, Identity
from adbgate.model.errors import QueryFailed
from adbgate.session.session import Session


def identity(properties: Mapping[str, str], boot_id: str | None) -> Identity:
    return Identity(boot_id, properties.get(SERIAL_NUMBER, ""), properties.get(FINGERPRINT, ""), wall_time())


def first_on_the_same_device(session: Session, others: Sequence[Session]) -> Session | None:
    """Return the first of `others` that can see a shell which is started through `session`.

    Nothing less proves two names to be one device. Containers share a boot id, and copies of a snapshot
    share a serial number too.
    """
    if not others:
        return None
    word, timeout = os.urandom(16).hex(), session.options.query_timeout
    # With `true` at its end, the shell stays, and keeps the word in its command line.
    waiting = f"echo adbgate-{word}; sleep {timeout:g}; true"
    with suppress(QueryFailed), closing(session.unrecorded.follow(waiting, timeout)) as shell:
        if shell.read(timeout).data:
            searches = [in_background(partial(_finds, other, word)) for other in others]
            return next((one for one, found in zip(others, searches, strict=True) if found.result()), None)
    return None


def _finds(session: Session, word: str) -> bool:
    """Return whether this session's device has a process with the word in its command line."""
    pids = ShellStream(2**20)
    with suppress(QueryFailed):
        # The brackets keep the search from finding itself.
        session.unrecorded.shell(f"pgrep -f 'adbgate[-]{word}'", pids, session.options.query_timeout)
    return pids.status == 0 and b"".join(pids.stdout.split()).isdigit()
