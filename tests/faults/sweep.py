"""Runs checks once for each way of breaking each of their connections. `sweep` takes what to run."""

import random
import struct
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from adbgate.adb.address import Server, Target
from adbgate.adb.frames import ShellStream
from adbgate.adb.transport import Transport
from adbgate.background import in_background
from adbgate.cause import LAB_CAUSES
from adbgate.device import Device
from adbgate.entries import Finished, Plan, Setup
from adbgate.errors import QueryFailed
from adbgate.finding import Finding, as_check, query_failed
from adbgate.ledger import Ledger
from adbgate.probe import Probe
from adbgate.record import Record, Result, RunOptions, Status, Suite
from adbgate.session import Session
from adbgate.verdict import decide
from adbgate.watch import Question, Watch
from adbgate_fake import FakeServer, profile_from
from faults.proxy import KINDS, Break, Proxy, Trap
from runs import PATIENCE

Checks = Mapping[str, Callable[[Device], Finding]]
Step = tuple[str, int]
"""A shell command or PIN, and how many times the run has sent it before."""

PIN = "<device list and features>"
OPENING = b"OKAYOKAY"
"""The server's replies to the choice of a transport, and of the shell service."""
FIRST_STALL_S = 0.004


@dataclass(frozen=True)
class Swept:
    result: Result
    """Without any fault."""
    steps: list[Step]
    faults: Counter[str]


class _Route:
    """Sends one step through the proxy. The others get the bytes that the fake sent in the clean run,
    because a dozen more connections for each fault would take several times as long."""

    def __init__(self, target: Target, proxy: Proxy, tape: dict[Step, list[bytearray]]) -> None:
        self.target, self.proxy, self.tape = target, proxy, tape
        self.line = Transport(target)
        self.aim(None, Trap(), PATIENCE)

    def aim(self, step: Step | None, trap: Trap, deadline: float) -> None:
        """With no step, everything goes to the fake and is taped."""
        self.step, self.trap, self.deadline = step, trap, deadline
        self.errors: list[BaseException] = []
        self._sent: Counter[str] = Counter()
        self._lock = threading.Lock()

    def pin(self, timeout: float) -> None:
        self._take(PIN, self.line.pin)

    def shell(self, command: str, stream: ShellStream, timeout: float) -> None:
        if taped := self._take(command, lambda seconds: self.line.shell(command, stream, seconds)):
            stream.feed(bytes(taped[0][len(OPENING) :]))

    def reboot(self, timeout: float) -> None:
        raise NotImplementedError("a tape cannot follow a device that changes")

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
            elif self.step and step in self.tape:
                return self.tape[step]
            else:
                self.proxy.trap = trap = Trap()
                send(PATIENCE)
                self.tape[step] = trap.heard
        return None


def boundaries(name: str, heard: bytes) -> list[int]:
    """Where each status, length, frame header and payload starts."""
    if name == PIN:
        return [0, 4, 8]
    assert heard.startswith(OPENING)
    starts, at = [0, 4], len(OPENING)
    while at < len(heard):
        starts += [at, at + 5]
        at += 5 + struct.unpack_from("<I", heard, at + 1)[0]
    assert at == len(heard)
    return starts


def sweep(
    checks: Checks, profile: dict[str, Any], *, ahead: Sequence[Question] = (), samples: int, seed: int = 0
) -> Swept:
    """Breaks each connection in each way, at each boundary, the last byte and `samples` other offsets."""
    with FakeServer([profile_from(profile)]) as server, Proxy(server.port) as proxy:
        serial = server.serials[0]
        route = _Route(Target(serial, serial, Server("127.0.0.1", proxy.port)), proxy, {})

        def run() -> Record:
            return in_background(lambda: _run(route, checks, ahead)).result(PATIENCE)

        clean = run()
        assert not [command for command in clean.commands if command.error]
        tape, done = dict(route.tape), Counter[str]()
        for step, fault in _faults(tape, samples, random.Random(seed)):
            # A busy host may use up a short deadline before the stall. That run counts for nothing.
            deadline, trap = FIRST_STALL_S if fault.kind == "stall" else PATIENCE, Trap()
            try:
                while not trap.sprung:
                    assert deadline <= PATIENCE, "the run never got that far"
                    route.aim(step, trap := Trap(fault), deadline)
                    record = run()
                    deadline *= 2
                _judge(record, clean, step, route.errors)
            except BaseException as error:
                error.add_note(f"with {fault} in {step}, seed {seed}")
                raise
            done[fault.kind] += 1
    return Swept(decide(clean).result, sorted(tape), done)


def _faults(
    tape: dict[Step, list[bytearray]], samples: int, chance: random.Random
) -> Iterator[tuple[Step, Break]]:
    for step in sorted(tape):
        for skip, heard in enumerate(tape[step]):
            fixed = {*boundaries(step[0], bytes(heard)), len(heard) - 1}
            others = sorted(set(range(len(heard))) - fixed)
            for kind in KINDS:
                for offset in sorted(fixed) + chance.sample(others, min(samples, len(others))):
                    yield step, Break(kind, offset, skip=skip)


def _run(route: _Route, checks: Checks, ahead: Sequence[Question]) -> Record:
    options = RunOptions(query_timeout=PATIENCE)
    ledger = Ledger(Setup("fake", options, (route.target.name,), None))
    ledger.note(Plan(replace(Suite(), required=[*checks], own=[*checks]), {}))
    watch = Watch(Session(route.target, route, options, ledger.note), ledger.note)
    watch.open(ahead)
    for name, check in checks.items() if watch.reachable else ():
        probe = Probe(watch.session, watch.opening)
        try:
            finding = check(Device(watch, probe))
        except QueryFailed as error:
            finding = query_failed(error)
        ledger.note(as_check(finding, probe, name, name))
    watch.close()
    ledger.note(Finished(0))
    return ledger.close("run", "2026-03-01T12:00:00+00:00")


def _judge(record: Record, clean: Record, step: Step, errors: list[BaseException]) -> None:
    # pytest rewrites no assert in this module, so each one says what it saw.
    assert [isinstance(error, QueryFailed) for error in errors] == [True], f"no failed query: {errors}"
    assert decide(record).result is Result.FAIL, record.checks
    assert any(line.cause in LAB_CAUSES for line in record.checks) or decide(clean).failed, record.checks
    broken = [command for command in record.commands if command.error]
    assert [command.command for command in broken] == [step[0]] * (step[0] != PIN), broken
    may_pass = {line.id for line in clean.checks if line.status is Status.PASS}
    for line in record.checks:
        if line.status is Status.PASS:
            assert line.id in may_pass, f"the fault made a PASS: {line}"
            assert not any(command.id in line.commands for command in broken), f"half an answer: {line}"
