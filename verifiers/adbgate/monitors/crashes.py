"""Did anything crash in the window?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from adbgate._util.text import shorten
from adbgate.android.crashes.buffer import CRASHES, Crash
from adbgate.android.crashes.own_tools import UI_TOOL, UI_TOOL_CRASHED
from adbgate.android.likely_causes import permissions_to_allow
from adbgate.android.logs.silencing import CRASH_TAGS, silenced_by
from adbgate.android.window import not_begun, window
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.model.signatures import crash_signature
from adbgate.session.probe import Probe
from adbgate.timestamps import format_epoch

NAMED_ON_THE_LINE = 3
SHOWN_IN_DETAIL = 10


def crash_buffer_clean(probe: Probe) -> Finding:
    crashes = probe.ask(CRASHES)
    period = window(probe)
    recent = [c for c in crashes if period.holds(c.last_ns) and c not in probe.session.own_crashes]
    counted = unwaived(recent, probe)
    if of_the_build := [crash for crash in counted if crash.process != UI_TOOL]:
        probe.likely_causes.append(permissions_to_allow)
        return crashed(of_the_build, str(period))
    if setting := silenced_by(probe, CRASH_TAGS):
        return crashes_hidden(setting)
    if why := not_begun(probe):
        return skipped(f"cannot show crashes: {why}")
    if counted:
        return ui_tool_crashed(counted[0])
    return passed(f"clean {period}" + f", but for {len(recent)} waived" * bool(recent))


def unwaived(crashes: Iterable[Crash], probe: Probe) -> list[Crash]:
    return [
        crash for crash in crashes if not probe.session.waivers.cover_crash(crash.process, crash.headline)
    ]


def ui_tool_crashed(crash: Crash) -> Finding:
    finding = skipped(f"is not clean: {UI_TOOL_CRASHED}", command=CRASHES.command)
    return replace(finding, details=(crash.headline, *crash.frames))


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
    amount = f"{len(crashes)} crash{'es' * (len(crashes) > 1)}"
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
