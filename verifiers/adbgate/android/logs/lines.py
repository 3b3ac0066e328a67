"""Lines of the log."""

import re
from collections.abc import Collection
from typing import Literal, get_args

from adbgate._util.nearest import similar_names
from adbgate.android.logs.binary import EVENT_NAMES
from adbgate.android.logs.buffers import read_log
from adbgate.android.logs.silencing import any_tag_silenced_by, silenced_by
from adbgate.android.logs.text import LogRecord
from adbgate.android.window import not_begun, window
from adbgate.session.probe import Probe

Buffer = Literal["main", "system", "crash", "events", "radio"]
Priority = Literal["V", "D", "I", "W", "E", "F"]
DEFAULT_BUFFERS: tuple[Buffer, ...] = ("main", "system", "crash")


def joined(buffers: Collection[Buffer]) -> str:
    """As logcat's -b takes them."""
    if not buffers or not set(buffers) <= set(get_args(Buffer)):
        raise ValueError(f"not a list of log buffers: {buffers!r}")
    return ",".join(sorted(set(buffers)))


def log(
    probe: Probe,
    matches: str,
    *,
    tag: str | None = None,
    priority: Priority = "V",
    buffers: Collection[Buffer] = DEFAULT_BUFFERS,
) -> list[LogRecord]:
    """The window's lines, at `priority` or above, whose message has a match. Empty only if none is hidden."""
    if priority not in (ranks := get_args(Priority)):
        raise ValueError(f"not a log priority: {priority!r}")
    pattern, too_low = re.compile(matches, re.MULTILINE), ranks[: ranks.index(priority)]
    records, period = read_log(probe, joined(buffers)), window(probe)
    if "events" in buffers and probe.can_ask(EVENT_NAMES):
        names = probe.ask(EVENT_NAMES)
        records = [r._replace(tag=names[r.tag]) if r.tag in names else r for r in records]
    matching = [
        record
        for record in records
        if period.holds(record.time_ns) and record.priority not in too_low and pattern.search(record.message)
    ]
    unfiltered = tag is None and priority == "V"
    if found := [r for r in matching if unfiltered or (r.priority and tag in (None, r.tag))]:
        return found
    if tag is not None and tag not in (tags := {record.tag for record in records}):
        probe.likely_causes.append(lambda probe: similar_names(tag, tags))
    setting = any_tag_silenced_by(probe, priority) if tag is None else silenced_by(probe, {tag: priority})
    if setting:
        raise probe.cannot_see(f"cannot be seen: {setting} may hide it")
    if why := not_begun(probe):
        raise probe.cannot_see(f"cannot be seen: {why}")
    if any(not record.priority for record in matching):
        raise probe.cannot_see("cannot be seen: a line matches, but its tag and priority are unreadable")
    return []
