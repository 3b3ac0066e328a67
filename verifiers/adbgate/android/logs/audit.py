"""Finds out whether the kernel dropped audit records, among which are its SELinux denials."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

from adbgate.android.logs.reading import Gap, Log
from adbgate.android.logs.remedies import later_window
from adbgate.android.logs.search import Search
from adbgate.android.logs.text import LogRecord
from adbgate.android.properties import getprop, sdk_level
from adbgate.android.selinux import parse_label, type_of
from adbgate.android.window import Window, run_answers
from adbgate.session.probe import Probe
from adbgate.session.query import Query
from adbgate.timestamps import SECOND

RATE_PROPERTY = "persist.logd.audit.rate"
STOCK_RATE = 5
"""The audit records that the kernel passes on in a second, once a device has booted."""
_BACKLOG = 64
"""The records that the kernel queues for logd. It drops further denials, and they use up no serial."""
_MUTED_NS = 5 * SECOND
"""A few complaints use up all that the kernel prints of them in this time."""

_RATE_LABEL = Query(f"getprop -Z {RATE_PROPERTY}", parse_label)
_HEADER = re.compile(r"^type=([0-9]{1,5}) audit\(0\.0:([0-9]{1,10})\)")
_COPIES = [Search((buffer,), (b" audit(0.0:",), _HEADER) for buffer in ("events", "main")]
_COMPLAINTS = Search(("kernel",), (b"audit_lost=",), re.compile(r"audit_lost=[1-9]"))
_LIMIT = re.compile(r"audit_rate_limit=([0-9]{1,10})")
_OVER_THE_LIMIT = Search(("kernel",), (b"rate limit exceeded",), re.compile("^rate limit exceeded"))
_OVERFLOWS = Search(
    ("kernel",),
    (b"backlog limit exceeded", b"queue overflow"),
    re.compile(r"backlog limit exceeded|kauditd \w+ queue overflow"),
)
_SYSCALL, _END_OF_EVENT = 1300, 1320
_COMPANIONS = {_SYSCALL, 1302, 1306, 1307, 1309, 1327, _END_OF_EVENT}
"""The records that a kernel booted with audit=1 adds after a system call's denials, under their serial."""


@dataclass(frozen=True)
class _Event:
    """The records that share one serial."""

    records: list[LogRecord]
    types: set[int]

    @property
    def time_ns(self) -> int:
        return self.records[-1].time_ns


def reads_rate_property(probe: Probe) -> bool:
    """Return whether this build takes its limit from the property. It came with its label, in 14 QPR2."""
    sdk = sdk_level(probe)
    if sdk != 34:
        return sdk > 34
    return type_of(probe.ask(_RATE_LABEL)) == "logd_auditrate_prop"


def dropped_records(probe: Probe, log: Log, period: Window, domains: Collection[str]) -> Gap | None:
    """Return why the kernel may have dropped a denial in the window, or None."""
    boots, timeline = log.each_boot(), probe.session.timeline
    for place, boot in reversed([*enumerate(boots)]):
        audit = _BootAudit(boot, None if place else period.since_ns)
        number = timeline.reboots - len(boots) + 1 + place
        gap = audit.known_loss(domains) or audit.last_burst(partial(_limits, probe, number)) or audit.flood()
        if gap:
            return gap
    return None


def _limits(probe: Probe, boot_number: int, time_ns: int) -> set[int]:
    """Return the limits that may have been in force at a time of one of the run's boots."""
    first, lifted = run_answers(probe), probe.session.timeline.audit_lifted
    with probe.aside():
        texts = {getprop(probe, RATE_PROPERTY)}
        if probe.session.transport.replays_earlier_release:
            return set(map(_rate_in, texts))
        if lifted is None or (boot_number, time_ns) < lifted:
            texts.add(getprop(first, RATE_PROPERTY))
        rates = set(map(_rate_in, texts))
        return rates if rates == {STOCK_RATE} or reads_rate_property(first) else {STOCK_RATE}


def _rate_in(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,10}", text) else STOCK_RATE


class _BootAudit:
    """The audit records of one boot, and which of them concern a window."""

    def __init__(self, log: Log, opens_ns: int | None) -> None:
        self._log = log
        self._opens_ns = opens_ns
        self._events, self._inside = log.once(_HEADER, lambda: _read(log))
        earlier = max(self._events.keys() - self._inside, default=None)
        # The limit goes on dropping records for up to a second after the last that it let through.
        if opens_ns and earlier is not None and abs(self._events[earlier].time_ns - opens_ns) < SECOND:
            self._inside = self._inside | {earlier}

    def known_loss(self, domains: Collection[str]) -> Gap | None:
        """Return a gap if the kernel complains of a loss that may be a denial, or the serials show one."""
        complaints = list(self._log.find(_COMPLAINTS))
        if complaints and not self._lost_only_companions(complaints, domains):
            cure = _with_a_longer_queue if any(self._log.find(_OVERFLOWS)) else _with_no_limit
            return self._gap(complaints[0].message, complaints[-1].time_ns, cure)
        # A gap in the serials shows only when the next record comes. The loss itself follows the one before.
        for serial, following in reversed([*pairwise(sorted(self._events))]):
            time_ns = self._events[serial].time_ns
            if serial in self._inside and following != serial + 1:
                return self._gap(f"their serials jump from {serial} to {following}", time_ns, _with_no_limit)
            if following in self._inside and self._events[following].types <= _COMPANIONS:
                return self._gap(f"serial {following} lacks its first record", time_ns, _with_no_limit)
        return None

    def last_burst(self, limits_at: Callable[[int], set[int]]) -> Gap | None:
        """Return a gap if the last records reach the limit, and nothing shows that none came after them."""
        if not self._inside:
            return None
        last_ns = self._events[max(self._inside)].time_ns
        recent = (event for event in self._events.values() if last_ns - SECOND < event.time_ns <= last_ns)
        burst = sum(len(event.records) for event in recent)
        # The kernel complains of a loss at once, but at most once a second.
        complaints = self._log.find(_COMPLAINTS, from_the_boot=True)
        said = [_LIMIT.search(one.message) for one in complaints if one.time_ns > last_ns - 2 * SECOND]
        if said:
            is_at_the_limit = any(burst >= (int(limit[1]) if limit else STOCK_RATE) for limit in said)
        else:
            # The limiter may have some allowance left, so a burst that hits it leaves up to twice the limit.
            is_at_the_limit = not self._has_kernel_log_at(last_ns) and any(
                rate <= burst < 2 * rate for rate in limits_at(last_ns)
            )
        if not is_at_the_limit:
            return None
        why = f"the last {burst} audit records came within a second, at the kernel's limit"
        return Gap(why, partial(self._remedy, last_ns, _with_no_limit))

    def flood(self) -> Gap | None:
        """Return a gap if a burst could have filled the kernel's queue, and no complaint would say so."""
        stamps = sorted(record.time_ns for event in self._events.values() for record in event.records)
        complaints = sorted(one.time_ns for one in self._log.find(_COMPLAINTS, from_the_boot=True))
        for serial in sorted(self._inside, reverse=True):
            time_ns = self._events[serial].time_ns
            burst = _count_between(stamps, time_ns - SECOND, time_ns)
            if burst <= _BACKLOG:
                continue
            why = f"{burst} audit records came within a second, which can overflow the kernel's queue"
            if not self._has_kernel_log_at(time_ns):
                return Gap(why, partial(self._remedy, time_ns, _with_a_kernel_log))
            if _count_between(complaints, time_ns - _MUTED_NS, time_ns):
                return Gap(why, partial(self._remedy, time_ns, _with_a_longer_queue))
        return None

    def _has_kernel_log_at(self, time_ns: int) -> bool:
        """Return whether a complaint of that time would be in the log. Only a debuggable build keeps one."""
        first, gaps = self._kernel_log
        return first is not None and all(gap.is_early and first.time_ns < time_ns for gap in gaps)

    @cached_property
    def _kernel_log(self) -> tuple[LogRecord | None, list[Gap]]:
        """Its first record, and its gaps."""
        first = next(self._log.find(Search(("kernel",)), from_the_boot=True), None)
        return first, list(self._log.gaps_in("kernel"))

    def _lost_only_companions(self, complaints: list[LogRecord], domains: Collection[str]) -> bool:
        """Return whether events that were cut short explain the complaints, and can hide no denial.

        The limit uses up the serial of an event that it drops whole, so the serials show those. A full queue
        does not.
        """
        events = [self._events[serial] for serial in sorted(self._inside)]
        cut = [event for event in events if _END_OF_EVENT not in event.types]
        # A system call goes on after a permissive denial, and some do after an enforced one.
        marks = (
            " permissive=1",
            " tclass=cap",
            " tclass=fd ",
            *(f" scontext=u:r:{domain}:" for domain in domains),
        )
        unfinished = (line.message for event in cut if _SYSCALL not in event.types for line in event.records)
        # The kernel's log has a clock of its own. Where that is off, no complaint fits an event.
        cut_at = sorted(event.time_ns for event in cut if event is not events[-1])
        return (
            any(_SYSCALL in event.types for event in self._events.values())
            and all(_count_between(cut_at, one.time_ns - SECOND, one.time_ns + SECOND) for one in complaints)
            and events[-1].time_ns > complaints[-1].time_ns
            and len(list(self._log.find(_OVER_THE_LIMIT))) >= len(complaints)
            and not any(self._log.find(_OVERFLOWS))
            and not any(mark in message for message in unfinished for mark in marks)
        )

    def _gap(self, sign: str, time_ns: int, cure: Callable[[Probe], str]) -> Gap:
        return Gap(f"the kernel dropped audit records ({sign})", partial(self._remedy, time_ns, cure))

    def _remedy(self, time_ns: int, cure: Callable[[Probe], str], probe: Probe) -> str:
        """Return the ways round a loss at this time that work on this release and type of build."""
        if self._opens_ns and self._opens_ns - SECOND < time_ns < self._opens_ns:
            return f"let a second pass before the window opens, or {cure(probe)}"
        window = later_window(probe, time_ns, in_first_boot=self._log.opens_in_first_boot)
        return f"{window}, or {cure(probe)}"


def _count_between(stamps: list[int], after_ns: int, until_ns: int) -> int:
    return bisect_right(stamps, until_ns) - bisect_right(stamps, after_ns)


def _read(log: Log) -> tuple[dict[int, _Event], set[int]]:
    """Return a boot's events by serial, and the serials in the window. Of two copies, the fuller counts."""
    events: dict[int, _Event] = {}
    inside: set[int] = set()
    for copy in _COPIES:
        inside.update(_by_serial(log.find(copy)))
        for serial, event in _by_serial(log.find(copy, from_the_boot=True)).items():
            events[serial] = max(events.get(serial, event), event, key=lambda one: len(one.records))
    return events, inside


def _by_serial(lines: Iterable[LogRecord]) -> dict[int, _Event]:
    events: dict[int, _Event] = {}
    for line in lines:
        header = _HEADER.match(line.message)
        if header:
            event = events.setdefault(int(header[2]), _Event([], set()))
            event.records.append(line)
            event.types.add(int(header[1]))
    return events


def _with_no_limit(probe: Probe) -> str:
    if reads_rate_property(probe):
        return f"run `adb shell setprop {RATE_PROPERTY} 0` and reboot"
    if probe.session.root_access.is_possible():
        return "reboot, and at once run `adb root` and `adb shell auditctl -r 0`"
    return "use a userdebug build, on which root can lift the limit"


def _with_a_longer_queue(probe: Probe) -> str:
    return "boot the kernel with a larger audit_backlog_limit"


def _with_a_kernel_log(probe: Probe) -> str:
    return "use a build that keeps the kernel's log, as userdebug does, and reboot in the suite"
