"""The [[fault]] table, which plants one fault and demands that real checks see it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from adbgate._util.clock import sleep
from adbgate.android.crashes.buffer import CRASHES
from adbgate.android.crashes.dropbox import DROPBOX
from adbgate.android.crashes.tombstones import TOMBSTONES
from adbgate.android.logs.text import dump_command
from adbgate.android.window import Mark
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.errors import ActionFailed, Unobservable
from adbgate.model.finding import Finding, passed
from adbgate.model.record import Status
from adbgate.monitors.monitor import Monitor
from adbgate.monitors.monitored_device import BASELINE_CHECKS, MONITORS
from adbgate.monitors.restarts import START_COUNT
from adbgate.session.probe import Probe
from adbgate.session.shared_answers import SharedAnswers
from adbgate.spec.judging import judge_with_new_answers
from adbgate.spec.kind import BundledKind
from adbgate.suites.selftest.plants import NAME, PLANTS, RECORD_SECONDS
from adbgate.suites.selftest.trial import (
    Keys,
    judge_since,
    misjudged,
    table_of,
    tells_of,
    verdict_of,
    with_root_if_needed,
)
from adbgate.timestamps import MILLISECOND, SECOND, format_epoch

_SHOWN_BY = {
    "crash buffer": CRASHES.command,
    "system_server": f"getprop {START_COUNT}",
    "tombstones": TOMBSTONES.command,
    "dropbox": DROPBOX.command,
}
"""By baseline check or source of `stability`. Every other witness reads the log."""


@dataclass(frozen=True)
class Witness:
    """A real check that must see a fault."""

    subject: str
    judge: Callable[[], Finding]
    command: str
    """Shows the records that it reads."""


class Fault(BundledKind):
    """Checks that pass before a fault is planted fail after it, and name it."""

    acts = True
    makes_a_change = True
    judges_log = True
    judges_denials = True

    plant: str
    pause: float = 0
    """Seconds to wait before its window opens."""
    seen_within: float = RECORD_SECONDS
    """Seconds for its records to appear."""
    monitor: str = ""
    """The subject of a baseline check that must see it. So must that check's closing look."""
    kind: str = ""
    tables: list[Keys] = []
    """Tables of `kind` that must see it. Their window opens just before it."""

    def subject(self) -> str:
        return f"planted {self.plant}"

    def check(self, device: Device) -> Finding:
        return with_root_if_needed(device, partial(self._try, device))

    def _try(self, device: Device) -> Finding:
        sleep(self.pause)
        start = device.probe.session.timeline.step = device.mark()
        witnesses = list(self._witnesses(device, start))
        for witness in witnesses:
            finding = verdict_of(device.probe, witness.judge, _passes)
            if not _passes(finding):
                return misjudged(
                    "was not planted, as a check fails without it", witness.subject, finding, "PASS"
                )
        missed: list[tuple[Witness, Finding]] = []
        try:
            # The name goes by the device's clock, so that a replay sends the same commands.
            with PLANTS[self.plant](device, f"{NAME}-{start.time_ns // MILLISECOND}") as name:
                missed += self._missed(device, witnesses, name)
        except (ActionFailed, Unobservable):
            if not missed:  # Or else the block could not excuse the fault, for the same blindness.
                raise
        if not missed:
            return passed(f"is seen by {_listed(witnesses)}")
        blind = [one for one in missed if one[1].status is not Status.SKIP] or missed
        witness, finding = blind[0]
        how = f"is missed by {_listed([witness for witness, _ in blind])}"
        return misjudged(how, witness.subject, finding, "a FAIL that tells of it")

    def _witnesses(self, device: Device, start: Mark) -> Iterator[Witness]:
        probe = device.probe
        # A start of system_server is dated from btime, which is rounded down.
        judge = partial(judge_since, probe, format_epoch(start.time_ns - SECOND))
        for monitor in (kind() for kind in MONITORS if kind.subject == self.monitor):
            baseline_check, command = partial(BASELINE_CHECKS[self.monitor], probe), _SHOWN_BY[self.monitor]
            yield Witness(f"the {self.monitor} check", partial(judge, baseline_check), command)
            with probe.sharing(SharedAnswers()):
                monitor.start(probe)
            yield Witness("the closing look", partial(judge, partial(_closing_look, monitor, probe)), command)
        for keys in self.tables:
            table = table_of(self.kind, keys | {"since": "step"})
            command = _SHOWN_BY.get(keys.get("sources", [""])[0], dump_command("all"))
            yield Witness(
                table.title or table.subject(), partial(judge_with_new_answers, table, device), command
            )

    def _missed(
        self, device: Device, witnesses: list[Witness], name: str
    ) -> Iterator[tuple[Witness, Finding]]:
        """Yield each witness that does not see the fault in time, with what it says instead."""
        seconds = self.seen_within
        for witness in witnesses:
            finding = verdict_of(device.probe, witness.judge, partial(self._sees, name), seconds)
            if not self._sees(name, finding):
                seconds = 0  # The others have had that time too.
                yield witness, replace(finding, command=finding.command or witness.command)

    def _sees(self, name: str, finding: Finding) -> bool:
        if self.plant == "restart":
            # A server that is only not running yet shows no restart.
            return finding.cause is Cause.CRASHED
        # Of a cleared buffer it is enough to know that it has lost records.
        return tells_of(name, finding) or (self.plant == "cleared buffer" and finding.status is Status.SKIP)


def _passes(finding: Finding) -> bool:
    return finding.status is Status.PASS


def _closing_look(monitor: Monitor, probe: Probe) -> Finding:
    return monitor.finish(probe) or passed("finds nothing wrong")


def _listed(witnesses: list[Witness]) -> str:
    *others, last = (witness.subject for witness in witnesses)
    return f"{', '.join(others)} and {last}" if others else last
