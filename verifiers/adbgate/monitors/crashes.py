"""Did anything crash in the window?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from adbgate._util.text import shorten
from adbgate.android.crashes.buffer import CRASHES, Crash
from adbgate.android.crashes.own_tools import UI_TOOL, UI_TOOL_CRASHED, OwnCrashes
from adbgate.android.likely_causes import permissions_to_allow
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.properties import PROPERTIES
from adbgate.android.window import not_begun, window
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.model.signatures import crash_signature
from adbgate.monitors.monitor import Monitor
from adbgate.session.probe import Probe
from adbgate.timestamps import format_epoch

NAMED_ON_THE_LINE = 3
SHOWN_IN_DETAIL = 10


class CrashMonitor(Monitor):
    subject = "crash buffer"
    queries = (CRASHES, PROPERTIES)

    def start(self, probe: Probe) -> None:
        self._known = Counter(probe.ask(CRASHES))
        self._was_silenced = bool(silenced_by(probe, CRASH_TAGS))

    def baseline(self, probe: Probe) -> Finding:
        return crash_buffer_clean(probe)

    def finish(self, probe: Probe) -> Finding | None:
        """Compares records, not times: the device's clock may have been set back."""
        new = _not_our_own((Counter(probe.ask(CRASHES)) - self._known).elements(), probe)
        if finding := _objection(unwaived(new, probe), "during the run"):
            return finding
        setting = "" if self._was_silenced else silenced_by(probe, CRASH_TAGS)
        return crashes_hidden(setting) if setting else None


def crash_buffer_clean(probe: Probe) -> Finding:
    crashes, period = probe.ask(CRASHES), window(probe)
    recent = _not_our_own((crash for crash in crashes if period.holds(crash.last_ns)), probe)
    if finding := _objection(unwaived(recent, probe), str(period)):
        probe.likely_causes.append(permissions_to_allow)
        return finding
    if setting := silenced_by(probe, CRASH_TAGS):
        return crashes_hidden(setting)
    if why := not_begun(probe):
        return skipped(f"cannot show crashes: {why}")
    return passed(f"clean {period}" + (f", but for {len(recent)} waived" if recent else ""))


def _not_our_own(crashes: Iterable[Crash], probe: Probe) -> list[Crash]:
    if (found := list(crashes)) and probe.shared:
        probe.shared.wait_for_all()  # A query that was sent beside this one may yet turn out to have crashed.
    return [crash for crash in found if crash not in probe.session.state(OwnCrashes)]


def _objection(crashes: Sequence[Crash], when: str) -> Finding | None:
    if of_the_build := [crash for crash in crashes if crash.process != UI_TOOL]:
        return crashed(of_the_build, when)
    if not crashes:
        return None
    finding = skipped(f"is not clean: {UI_TOOL_CRASHED}", command=CRASHES.command)
    return replace(finding, details=(crashes[0].headline, *crashes[0].frames))


def unwaived(crashes: Iterable[Crash], probe: Probe) -> list[Crash]:
    return [
        crash for crash in crashes if not probe.session.waivers.cover_crash(crash.process, crash.headline)
    ]


def crashes_hidden(setting: str) -> Finding:
    return skipped(f"cannot show crashes: {setting} hides them", command=f"getprop {setting.split('=')[0]}")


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
