"""Lines of the log."""

import re
from collections.abc import Collection, Iterator
from typing import Literal, get_args

from adbgate._util.nearest import similar_names
from adbgate.android.logs.binary import EVENT_NAMES
from adbgate.android.logs.reading import read_log, weigh_gap
from adbgate.android.logs.search import Search, needles_for
from adbgate.android.logs.silencing import any_tag_silenced_by, silenced_by
from adbgate.android.logs.text import LogRecord
from adbgate.android.window import Since, not_begun, window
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
    since: Since = "boot",
    allow_gaps: bool = False,
) -> list[LogRecord]:
    """The window's lines, at `priority` or above, whose message has a match. Empty only if none is hidden."""
    return list(matching_lines(probe, matches, tag, priority, buffers, since, allow_gaps))


def matching_lines(
    probe: Probe,
    matches: str,
    tag: str | None,
    priority: Priority,
    buffers: Collection[Buffer],
    since: Since,
    allow_gaps: bool,
) -> Iterator[LogRecord]:
    """As `log`, one at a time."""
    if priority not in (ranks := get_args(Priority)):
        raise ValueError(f"not a log priority: {priority!r}")
    too_low, chosen = ranks[: ranks.index(priority)], tuple(joined(buffers).split(","))
    search = Search(chosen, needles_for(matches, tag, chosen), re.compile(matches, re.MULTILINE))
    read = read_log(probe, period := window(probe, since), chosen)
    names = probe.ask(EVENT_NAMES) if "events" in chosen and probe.can_ask(EVENT_NAMES) else {}
    found, unreadable = False, False
    for line in read.find(search):
        if line.tag in names:
            line = line._replace(tag=names[line.tag])
        if not line.priority and (tag is not None or priority != "V"):
            unreadable = True
        elif line.priority not in too_low and tag in (None, line.tag):
            found = True
            yield line
    if found:
        return

    def nearest_tags(probe: Probe) -> list[str]:
        lines = read.find(Search(chosen), from_the_boot=True)
        tags = {names.get(line.tag, line.tag) for line in lines}
        return [] if tag is None or tag in tags else similar_names(tag, tags)

    if tag is not None:
        probe.likely_causes.append(nearest_tags)
    setting = any_tag_silenced_by(probe, priority) if tag is None else silenced_by(probe, {tag: priority})
    if setting:
        raise probe.cannot_see(f"cannot be seen: {setting} may hide it")
    if why := not_begun(probe, period):
        raise probe.cannot_see(f"cannot be seen: {why}")
    if unreadable:
        raise probe.cannot_see("cannot be seen: a line matches, but its tag and priority are unreadable")
    if error := weigh_gap(probe, read.gap_in_any(chosen), allow_gaps):
        raise error
