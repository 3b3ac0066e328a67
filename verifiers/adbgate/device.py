"""The `device` fixture's object: what a test may ask."""

import shlex
from collections.abc import Collection, Sequence

from adbgate.probe import Probe
from adbgate.queries.crashes import CRASHES, Crash
from adbgate.queries.packages import Package, package
from adbgate.queries.processes import Process, process
from adbgate.queries.properties import getprop
from adbgate.queries.query import ANY_EXIT_CODE, Answer, Query, whole_answer
from adbgate.queries.services import Service, service
from adbgate.queries.window import window
from adbgate.watch import Watch


class Device:
    """One pinned device. When it cannot tell, a method raises QueryFailed, and the run ends in FAIL."""

    def __init__(self, watch: Watch, probe: Probe) -> None:
        self._watch = watch
        self.probe = probe
        """The running check's way to the device. For adbgate's own use."""

    def __repr__(self) -> str:
        return f"<device {self.serial}>"

    @property
    def serial(self) -> str:
        return self.probe.session.target.serial

    def shell(
        self,
        command: str | Sequence[str],
        *,
        exit_codes: Collection[int] | None = (0,),
        timeout: float | None = None,
    ) -> Answer:
        """Runs a command line, or a list of words that are quoted for you.

        Any status outside `exit_codes` is a failed query; None accepts all.
        """
        __tracebackhide__ = True
        line = command if isinstance(command, str) else shlex.join(command)
        accepted = ANY_EXIT_CODE if exit_codes is None else tuple(exit_codes)
        return self.probe.ask(Query(line, whole_answer, accepted, timeout))

    def getprop(self, name: str) -> str:
        """A system property, or "" when it is unset."""
        return getprop(self.probe, name)

    def process(self, name: str) -> Process:
        return process(self.probe, name)

    def service(self, name: str) -> Service:
        return service(self.probe, name)

    def package(self, name: str, *, user: int | None = None) -> Package:
        """A package as one user has it: by default the current user."""
        return package(self.probe, name, user)

    def crashes(self) -> list[Crash]:
        """The crashes in the run's window."""
        period = window(self.probe)
        return [crash for crash in self.probe.ask(CRASHES) if period.holds(crash.last_ns)]

    def reboot(self, *, timeout: float = 240) -> None:
        """Reboots, and waits for the new boot. Any other reboot fails the run."""
        self._watch.reboot(self.probe, timeout)
