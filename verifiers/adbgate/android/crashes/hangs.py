"""Reads the ANRs and Watchdog kills that DropBox has filed, in place of those that the log has lost."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from adbgate.android.clock import BOOT_TIME, NOW
from adbgate.android.crashes import dropbox
from adbgate.android.settings import setting_query
from adbgate.android.window import Window
from adbgate.session.probe import Probe
from adbgate.session.shared_answers import SharedAnswers
from adbgate.timestamps import SECOND

_FILING_SECONDS = 30
"""An ANR is filed only after its stacks have been dumped."""
_KEPT_NS = 3 * 24 * 3600 * SECOND
_FEWEST_KEPT = 299
"""DropBox keeps at least so many entries, also on a device that is low on memory."""
_RATE_LIMITED_NS = 3600 * SECOND
"""For up to so long after a process's earlier entries, ActivityManager may file no more of them."""


def filed_hangs(
    probe: Probe, period: Window, tags: Collection[str], lost_until_ns: int | None
) -> tuple[list[dropbox.Filed], bool]:
    """Return the window's entries with these tags, and whether each hang up to `lost_until_ns` left one.

    None stands for now.
    """
    probe = replace(probe, shared=SharedAnswers())
    with probe.aside():
        listed, now_ns = probe.ask(dropbox.DROPBOX), probe.ask(NOW)
        if isinstance(listed, str):
            return [], False
        is_whole = _covers(probe, listed, period, tags, now_ns) and _files_each(probe, tags)
        due_ns = min(lost_until_ns or now_ns, now_ns) + _FILING_SECONDS * SECOND
        if is_whole and now_ns < due_ns:
            fresh = replace(probe, shared=None)
            now_ns = fresh.poll(
                lambda: fresh.ask(NOW), lambda time_ns: time_ns >= due_ns, _FILING_SECONDS + 1
            )
            later = fresh.ask(dropbox.DROPBOX)
            if isinstance(later, str):
                is_whole = False
            else:
                listed, is_whole = later, now_ns >= due_ns
        return list(dropbox.filed_in(probe, (one for one in listed if one.tag in tags), period)), is_whole


def _covers(
    probe: Probe, listed: Sequence[dropbox.Entry], period: Window, tags: Collection[str], now_ns: int
) -> bool:
    """Return whether DropBox files in this boot, and has neither discarded nor been spared an entry.

    It discards the oldest first. One that it only empties for want of room stays listed.
    """
    from_ns, boot_ns = period.stored_from_ns, probe.ask(BOOT_TIME)
    dated = [(dropbox.time_of(probe, entry), entry.tag) for entry in listed]
    of_this_boot = [tag for time_ns, tag in dated if boot_ns <= time_ns <= now_ns]
    has_older = any(time_ns < from_ns for time_ns, _ in dated)
    is_unfilled = len(dated) < _FEWEST_KEPT and now_ns - from_ns < _KEPT_NS
    limited_from_ns = max(period.boot_ns, from_ns - _RATE_LIMITED_NS)
    may_be_limited = any(tag in tags and limited_from_ns <= time_ns < from_ns for time_ns, tag in dated)
    reaches_back = has_older or (is_unfilled and dropbox.BOOT_TAG in of_this_boot)
    # What was filed before the clock was set looks like an earlier boot's. So then does SYSTEM_BOOT.
    is_misdated = dropbox.BOOT_TAG not in of_this_boot and any(tag == dropbox.BOOT_TAG for _, tag in dated)
    return bool(of_this_boot) and reaches_back and not may_be_limited and not is_misdated


def _files_each(probe: Probe, tags: Collection[str]) -> bool:
    """Return whether none of these tags is turned off, as some are where diagnostics are not shared."""
    return all(probe.ask(setting_query("global", f"dropbox:{tag}", None)) != "disabled" for tag in tags)
