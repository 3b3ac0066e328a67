"""Runs checks once for each way of breaking each of their connections. `sweep` takes what to run."""

import random
import re
import struct
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

from adbgate._util.background import in_background
from adbgate.adb.address import Server, Target
from adbgate.adb.frames import ShellStream
from adbgate.adb.live import AdbTransport
from adbgate.adb.transport import Stream, Transport
from adbgate.model.errors import QueryFailed
from adbgate.model.record import Record
from adbgate_fake import FakeServer, profile_from
from faults.proxy import KINDS, Break, Proxy, Trap
from support.runs import PATIENCE

Step = tuple[str, int]
"""A shell command, a batch of them or PIN, and how many times the run has sent it before."""

PIN = "<device list, hold, serial and features>"
TOKEN = "<token>"
OPENING = b"OKAYOKAY"
"""The server's replies to the choice of a transport, and of the shell service."""
FIRST_STALL_S = 0.004


@dataclass(frozen=True)
class Swept:
    clean: Record
    """Without any fault."""
    steps: list[Step]
    faults: Counter[str]


def step_name(command: str) -> str:
    """The same in every run."""
    return re.sub("[0-9a-f]{32}|(?<=adbgate-)[0-9a-f]{16}", TOKEN, command)


class Route(Transport):
    """Sends one step through the proxy. The others get the bytes that the fake sent in the clean run,
    because a dozen more connections for each fault would take several times as long."""

    def __init__(self, fake: Target, proxy: Proxy) -> None:
        self.target, self.proxy = replace(fake, server=Server("127.0.0.1", proxy.port)), proxy
        self.recording: dict[Step, list[bytearray]] = {}
        self.line, self._past_the_proxy = AdbTransport(self.target), AdbTransport(fake)
        self.aim(None, Trap(), PATIENCE)

    def aim(self, step: Step | None, trap: Trap, deadline: float) -> None:
        """With no step, everything goes to the fake and is taped."""
        self.step, self.trap, self.deadline = step, trap, deadline
        self.errors: list[BaseException] = []
        self._sent: Counter[str] = Counter()
        self._lock = threading.Lock()

    def pin(self, timeout: float, *, anew: bool = False) -> None:
        self._take(PIN, partial(self.line.pin, anew=anew))
        if self.step != (PIN, 0):
            self.proxy.trap = Trap()
            self.line.pin(PATIENCE, anew=True)  # The run before this one may have broken the hold.

    def shell(self, command: str, stream: ShellStream, timeout: float) -> None:
        if not (stream.batch and stream.batch.fill(command, stream, self._send)):
            self._send(command, stream)

    def _send(self, command: str, stream: ShellStream) -> None:
        if taped := self._take(step_name(command), partial(self.line.shell, command, stream)):
            stream.feed(bytes(taped[0][len(OPENING) :]))

    def follow(self, command: str, timeout: float) -> Stream:
        """A stream that breaks is reopened and fails nothing, so it has tests of its own."""
        self._past_the_proxy.pin(timeout)
        return self._past_the_proxy.follow(command, timeout)

    def try_again(self, what: str, waited: float, seconds: float, pause: float) -> bool:
        """A poll's first attempt is its last, and so the one that counts."""
        return False

    def _change(self, *args: object) -> NoReturn:
        raise NotImplementedError("a tape cannot follow a device that changes")

    reboot = restart_adbd = push = pull = _change

    def _take(self, name: str, send: Callable[[float], None]) -> list[bytearray] | None:
        with self._lock:
            step = (name, self._sent[name])
            self._sent[name] += 1
            if step == self.step:
                self.proxy.trap = self.trap
                try:
                    send(self.deadline)
                except BaseException as error:
                    self.errors.append(error)
                    raise
            # A tape has another batch's marks, and writes no file of the run's own.
            elif self.step and step in self.recording and TOKEN not in name:
                return self.recording[step]
            else:
                self.proxy.trap = trap = Trap()
                send(PATIENCE)
                self.recording[step] = trap.heard
        return None


Runner = Callable[[Route], Record]
Judge = Callable[[Record, Record, Step], None]
"""Asserts on the record of a run in which this step broke, beside that of the clean run."""


def boundaries(name: str, heard: bytes) -> list[int]:
    """Where each status, length, frame header and payload starts."""
    if name == PIN:
        return [at for at in (0, 4, 8) if at < len(heard)]
    assert heard.startswith(OPENING)
    starts, at = [0, 4], len(OPENING)
    while at < len(heard):
        starts += [at, at + 5]
        at += 5 + struct.unpack_from("<I", heard, at + 1)[0]
    assert at == len(heard)
    return starts


def sweep(run_on: Runner, judge: Judge, profile: dict[str, Any], *, samples: int, seed: int = 0) -> Swept:
    """Breaks each connection in each way, at each boundary, the last byte and `samples` other offsets."""
    with FakeServer([profile_from(profile)]) as server, Proxy(server.port) as proxy:
        serial = server.serials[0]
        route = Route(Target(serial, serial, Server("127.0.0.1", server.port)), proxy)

        def run() -> Record:
            return in_background(lambda: run_on(route)).result(PATIENCE)

        clean = run()
        assert not [command for command in clean.commands if command.error]
        recording, done = dict(route.recording), Counter[str]()
        for step, fault in _faults(recording, samples, random.Random(seed)):
            # A busy host may use up a short deadline before the stall. That run counts for nothing.
            deadline, trap = FIRST_STALL_S if fault.kind == "stall" else PATIENCE, Trap()
            try:
                while not trap.sprung:
                    assert deadline <= PATIENCE, "the run never got that far"
                    route.aim(step, trap := Trap(fault), deadline)
                    record = run()
                    deadline *= 2
                # pytest rewrites no assert in this module, so each one says what it saw.
                assert [isinstance(e, QueryFailed) for e in route.errors] == [True], route.errors
                judge(record, clean, step)
            except BaseException as error:
                error.add_note(f"with {fault} in {step}, seed {seed}")
                raise
            done[fault.kind] += 1
    return Swept(clean, sorted(recording), done)


def _faults(
    recording: dict[Step, list[bytearray]], samples: int, chance: random.Random
) -> Iterator[tuple[Step, Break]]:
    for step in sorted(recording):
        for skip, heard in enumerate(recording[step]):
            fixed = {*boundaries(step[0], bytes(heard)), len(heard) - 1}
            others = sorted(set(range(len(heard))) - fixed)
            for kind in KINDS:
                for offset in sorted(fixed) + chance.sample(others, min(samples, len(others))):
                    yield step, Break(kind, offset, skip=skip)
