"""Running processes."""

import shlex
from dataclasses import dataclass

from adbgate.errors import Garbled
from adbgate.probe import Probe
from adbgate.queries.query import Answer, Query


@dataclass(frozen=True)
class Process:
    name: str
    pids: tuple[int, ...]

    @property
    def running(self) -> bool:
        return bool(self.pids)


def parse_pids(answer: Answer) -> tuple[int, ...]:
    if answer.exit_code:
        # pidof also exits 1 when it cannot read /proc, but then it says so.
        if answer.stdout_bytes or answer.stderr_bytes:
            raise Garbled(answer.complaint())
        return ()
    pid = "[1-9][0-9]{0,9}"
    return tuple(map(int, answer.one_line(f"{pid}(?: {pid})*+ ?", "process ids").split()))


def pidof(name: str) -> Query[tuple[int, ...]]:
    if not name or name.startswith("-"):
        raise ValueError(f"not a process name: {name!r}")
    return Query(shlex.join(["pidof", name]), parse_pids, exit_codes=(0, 1))


def process(probe: Probe, name: str) -> Process:
    return Process(name, probe.ask(pidof(name)))
