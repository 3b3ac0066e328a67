"""Did anything crash in the window?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from adbgate._util.text import shorten
from adbgate.android.clock import BOOT_TIME
from adbgate.android.crashes.buffer import CRASHES, Crash
from adbgate.android.crashes.excused import UI_TOOL, UI_TOOL_CRASHED, ExcusedCrashes
from adbgate.android.crashes.in_window import MOST_SUSPECTS, crashes_in, suspect_in
from adbgate.android.crashes.witnesses import COUNTS, SIZES, Told, Witnesses, hear_witnesses, witness_queries
from adbgate.android.likely_causes import permissions_to_allow
from adbgate.android.logs.logd import LOGD_START
from adbgate.android.logs.losses import earlier_loss
from adbgate.android.logs.reading import read_log
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.logs.stream import DeviceLog
from adbgate.android.properties import PROPERTIES
from adbgate.android.window import Window, not_begun, window
from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.model.signatures import crash_signature
from adbgate.monitors.monitor import Monitor
from adbgate.session.probe import Probe
from adbgate.session.query import Queries
from adbgate.timestamps import format_epoch

NAMED_ON_THE_LINE = 3
SHOWN_IN_DETAIL = 10

_DURING_THE_RUN = "during the run"


class CrashMonitor(Monitor):
    subject = "crash buffer"

    def queries(self, probe: Probe) -> Queries:
        return CRASHES, PROPERTIES, *witness_queries(probe)

    def start(self, probe: Probe) -> None:
        self._known = Counter(probe.ask(CRASHES))
        self._was_silenced = bool(silenced_by(probe, CRASH_TAGS))
        self._witnesses = hear_witnesses(probe)

    def baseline(self, probe: Probe) -> Finding:
        return crash_buffer_clean(probe)

    def finish(self, probe: Probe) -> Finding | None:
        """Compares records, not times: the device's clock may have been set back."""
        held = probe.ask(CRASHES)
        streamed, stream_is_whole = _streamed(probe)
        new = list((Counter(held) - self._known).elements())
        if stream_is_whole:
            new = _without_remains(new, streamed)
        in_the_buffer = {(crash.pid, crash.first_ns) for crash in (*self._known, *new)}
        new += (crash for crash in streamed if (crash.pid, crash.first_ns) not in in_the_buffer)
        if finding := _objection(unwaived(_not_our_own(new, probe), probe), _DURING_THE_RUN):
            return finding
        before, after = self._witnesses, hear_witnesses(probe)
        if before and after and (after.events, after.entries) != (before.events, before.entries):
            this_boot = Window(probe.ask(BOOT_TIME), None)
            told = after.crashes(probe, this_boot, [*self._known, *new], before)
            if finding := _testimony(list(told), probe, _DURING_THE_RUN):
                return finding
        if setting := "" if self._was_silenced else silenced_by(probe, CRASH_TAGS):
            return crashes_hidden(setting)
        if before and after and not stream_is_whole and (why := _lost_between(before, after, bool(new))):
            return skipped(f"cannot show crashes: {why} {_DURING_THE_RUN}", command=_shown_by(after))
        return None


def _streamed(probe: Probe) -> tuple[Sequence[Crash], bool]:
    """The crashes that the log stream, if there is one, has brought in this boot, and whether that is all."""
    if looks := probe.session.state(DeviceLog).looks_in_this_boot():
        # A suite that never read the log does not fail for the want of it.
        with suppress(QueryFailed):
            log = read_log(Probe(probe.session, counts=False), Window(0, None, look=looks[0]))
            return crashes_in(log), log.gap_in("crash") is None
    return (), False


def _without_remains(held: Iterable[Crash], streamed: Sequence[Crash]) -> list[Crash]:
    """A full buffer drops the first records of its oldest crash, and the rest would pass for another."""
    starts = {(crash.pid, crash.first_ns) for crash in streamed}
    return [
        crash
        for crash in held
        if (crash.pid, crash.first_ns) in starts
        or not any(whole.first_ns <= crash.first_ns and crash.last_ns <= whole.last_ns for whole in streamed)
    ]


def _followed_through_a_soak(probe: Probe, period: Window) -> Sequence[Crash] | None:
    """The window's crashes, if the log stream has them all. Expected ones soon overflow the buffer."""
    if probe.options.soaks and probe.session.state(DeviceLog).looks_in_this_boot():
        with suppress(QueryFailed):
            log = read_log(Probe(probe.session, counts=False), period)
            return None if log.gap_in("crash") else crashes_in(log)
    return None


def _lost_between(before: Witnesses, after: Witnesses, has_new_records: bool) -> str:
    if after.logd.is_later_than(before.logd):
        return "logd was restarted"
    if before.counts and after.counts:
        lost = (
            after.counts.written > before.counts.written and after.counts.discarded > before.counts.discarded
        )
    else:
        lost = not before.size.consumed and after.size.consumed > 0 and not has_new_records
    return "it got records and lost them" if lost else ""


def crash_buffer_clean(probe: Probe) -> Finding:
    crashes, period = probe.ask(CRASHES), window(probe)
    in_the_window = [crash for crash in crashes if period.holds(crash.last_ns)]
    if (followed := _followed_through_a_soak(probe, period)) is not None:
        in_the_buffer = {(crash.pid, crash.first_ns) for crash in in_the_window}
        in_the_window = _without_remains(in_the_window, followed)
        in_the_window += (crash for crash in followed if (crash.pid, crash.first_ns) not in in_the_buffer)
    recent = _not_our_own(in_the_window, probe)
    if finding := _objection(unwaived(recent, probe), str(period)):
        probe.evidence.likely_causes.append(permissions_to_allow)
        return finding
    witnesses = hear_witnesses(probe)
    told = list(witnesses.crashes(probe, period, [*crashes, *in_the_window])) if witnesses else []
    if finding := _testimony(told, probe, str(period)):
        return finding
    if setting := silenced_by(probe, CRASH_TAGS):
        return crashes_hidden(setting)
    if why := not_begun(probe, period):
        return skipped(f"cannot show crashes: {why}")
    if not witnesses:
        probe.evidence.notes.append("the recording does not show whether the crash buffer lost records")
    elif followed is None and not period.opens_with_the_run:
        oldest_ns = crashes[0].first_ns if crashes else None
        loss = earlier_loss(
            "crash", oldest_ns, witnesses.counts, witnesses.size, witnesses.logd, period.boot_ns
        )
        if loss and loss.reaches(period.since_ns):
            message = (
                f"has lost records, so a crash {period} may be gone: {loss.why}; reboot, or pass --since=now"
            )
            return skipped(message, command=_shown_by(witnesses))
        probe.evidence.notes += witnesses.doubts(bool(crashes))
    waived = len(recent) + len(told)
    return passed(f"clean {period}" + (f", but for {waived} waived" if waived else ""))


def _shown_by(witnesses: Witnesses) -> str:
    return (LOGD_START if witnesses.logd.is_a_restart else COUNTS if witnesses.counts else SIZES).command


def _testimony(told: Sequence[Told], probe: Probe, when: str) -> Finding | None:
    """The objection to crashes that are not in the buffer."""
    own = probe.session.state(ExcusedCrashes)
    crashes = {one.as_crash(): one for one in told if not own.left(one.process, one.time_ns)}
    left = unwaived(crashes, probe)
    finding = _objection(left, when)
    return finding and replace(finding, command=crashes[left[0]].command)


def _not_our_own(crashes: Iterable[Crash], probe: Probe) -> list[Crash]:
    if (found := list(crashes)) and probe.shared:
        probe.shared.wait_for_all()  # A query that was sent beside this one may yet turn out to have crashed.
    return [crash for crash in found if crash not in probe.session.state(ExcusedCrashes)]


def _objection(crashes: Sequence[Crash], when: str) -> Finding | None:
    if of_the_build := [crash for crash in crashes if crash.process != UI_TOOL]:
        return crashed(of_the_build, when)
    if not crashes:
        return None
    finding = skipped(f"is not clean: {UI_TOOL_CRASHED}", command=CRASHES.command)
    return replace(finding, details=(crashes[0].headline, *crashes[0].frames))


def unwaived(crashes: Iterable[Crash], probe: Probe) -> list[Crash]:
    left = [one for one in crashes if not probe.session.waivers.cover_crash(one.process, one.headline)]
    probe.evidence.suspects += map(suspect_in, left[:MOST_SUSPECTS])
    return left


def crashes_hidden(setting: str) -> Finding:
    name = setting.partition("=")[0]
    finding = skipped(f"cannot show crashes: {setting} hides them", command=f"getprop {name}")
    return replace(finding, details=(f"unset {name} on the device, and reboot it",))


def crashed(crashes: Sequence[Crash], when: str) -> Finding:
    counts = Counter(crash.headline for crash in crashes)
    earliest = {crash.headline: crash for crash in reversed(crashes)}
    headlines = list(counts)
    named = [shorten(headline) for headline in headlines[:NAMED_ON_THE_LINE]]
    if len(headlines) > len(named):
        named.append(f"and {len(headlines) - len(named)} more")
    details = []
    for headline in headlines[:SHOWN_IN_DETAIL]:
        crash = earliest[headline]
        again = f", {counts[headline]} times" if counts[headline] > 1 else ""
        details.append(f"at {format_epoch(crash.first_ns)}{again}: {headline}")
        details += [f"  {frame}" for frame in crash.frames]
    amount = "1 crash" if len(crashes) == 1 else f"{len(crashes)} crashes"
    finding = failed(
        f"has {amount} {when}: {'; '.join(named)}",
        expected=f"no record {when}",
        seen=amount,
        cause=Cause.CRASHED,
        details=tuple(details),
        command=CRASHES.command,
    )
    signatures = {crash_signature(crash.process, crash.cause) for crash in earliest.values()}
    return replace(finding, crashes=tuple(sorted(signatures)))
