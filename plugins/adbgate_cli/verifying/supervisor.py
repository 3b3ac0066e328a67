"""Follows the child to its end, and collects what it reports."""

import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from subprocess import TimeoutExpired
from typing import Literal

from adbgate._util.clock import now
from adbgate._util.signals import GRACE, GRACE_TO_PUT_BACK, STOPPING
from adbgate.reports.progress import SoakProgress
from adbgate.run.collector import ResultCollector
from adbgate.session.events import Event, Refusal, Stopped
from adbgate_cli import startup
from adbgate_cli.verifying.progress import Progress
from adbgate_cli.verifying.spawning import Child

Mode = Literal["plain", "alone", "project"]
"""plain: bundled checks and no pytest options. alone: no Python suite of the user's. project: the rest."""

PYTEST_USAGE_ERROR = 4
NOT_STARTED = "pytest could not start; its message is above"


def follow(child: Child, mode: Mode) -> ResultCollector:
    """The child does nothing but load until it is told its mode."""
    collector, progress = ResultCollector(after_round=SoakProgress()), Progress(sys.stderr)
    interrupted, ending_since = False, None

    def pass_on(number: int, frame: object) -> None:
        nonlocal interrupted
        collector.add(Stopped("interrupted"))
        child.process.send_signal(number if interrupted and number == signal.SIGINT else signal.SIGTERM)
        interrupted = True

    for number in STOPPING:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, pass_on)
    with suppress(BrokenPipeError):
        child.channel.sendall(mode.encode())
    startup.prepare_reports()
    for event in _events(child):
        if event:
            collector.add(event)
        progress.show(event)
        if collector.finished or interrupted:
            ending_since = ending_since or now()
        if event and not ending_since:
            continue
        grace = GRACE_TO_PUT_BACK if collector.has_values_to_put_back() else GRACE
        hangs = not event and collector.overdue(grace) and not _may_be_debugging()
        if hangs or (ending_since and now() - ending_since > grace):
            collector.add(Stopped("pytest would not end, and was killed"))
            child.process.kill()
    progress.clear()
    try:
        status = child.process.wait(GRACE)
    except TimeoutExpired:
        status = -signal.SIGKILL
        child.process.kill()
    if status == PYTEST_USAGE_ERROR and not collector.finished:
        collector.add(Refusal(NOT_STARTED))
    elif status or not collector.finished:
        how = f"was killed by signal {-status}" if status < 0 else f"quit with status {status}"
        collector.add(Stopped(f"pytest {how}"))
    return collector


def _events(child: Child) -> Iterator[Event | None]:
    """Each is a four-byte length and a pickle, over a private socket. None marks a moment of silence."""
    # `recv` would allocate the whole size each time and shrink it, which fragments the heap over a soak.
    received, chunk = bytearray(), memoryview(bytearray(2**16))
    child.channel.settimeout(0.2)
    while True:
        try:
            if not (size := child.channel.recv_into(chunk)):
                return
            received += chunk[:size]
        except ConnectionResetError:  # It died before it read its mode.
            return
        except TimeoutError:
            # A process that a test forked may hold the socket open.
            if child.process.poll() is not None:
                return
            yield None
        while len(received) >= 4 and len(received) >= (end := 4 + int.from_bytes(received[:4])):
            yield pickle.loads(received[4:end])
            del received[:end]


def _may_be_debugging() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
