"""Prints a comparison as text or as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import get_args

from adbgate._util.console import safe_lines
from adbgate._util.text import counted, shorten
from adbgate.history.comparison.checks import Kind
from adbgate.history.comparison.runs import Comparison, Side
from adbgate.reports.wording import waiver_account

FORMAT_VERSION = 1
_DEVICES_NAMED = 3


def as_json(comparison: Comparison) -> str:
    head = {"format_version": FORMAT_VERSION, "regressed": bool(comparison.regressions)}
    return json.dumps(head | asdict(comparison), indent=2) + "\n"


def as_text(comparison: Comparison) -> str:
    """Return the output of `adbgate compare`. Every line starts with words of our own."""
    return safe_lines(_lines(comparison))


def _lines(comparison: Comparison) -> Iterator[str]:
    old, new = comparison.old, comparison.new
    yield from _side("old", old)
    yield from _side("new", new)
    if comparison.suite_changed:
        yield "note: the suite is not the same in the two runs"
    for kind in get_args(Kind):
        for change in comparison.checks:
            if change.kind == kind:
                move = " -> ".join(dict.fromkeys(filter(None, (change.old, change.new))))
                what = f"{change.subject} {shorten(change.message, 500)}".strip()
                yield f"{kind.replace('_', ' ')}: {what} ({move}){_where(change.devices, new)}"
    for name, sightings in (("crash", comparison.new_crashes), ("denial", comparison.new_denials)):
        yield from (f"new {name}: {seen.what}{_where(seen.devices, new)}" for seen in sightings)
    yield from (f"new waiver: {waiver_account(w, new.started_at)}" for w in comparison.new_waivers)
    yield from (f"regression: {reason}" for reason in comparison.regressions)
    yield "COMPARE REGRESSION" if comparison.regressions else f"COMPARE NO REGRESSION (NEW is {new.result})"


def _side(name: str, side: Side) -> Iterator[str]:
    devices = counted(len(side.devices), "device")
    yield f"{name}: {side.result}, suite {side.suite or 'unknown'}, {devices}, run {side.run_id}"
    yield from (f"{name} build: {build}" for build in side.fingerprints or ["unknown"])
    yield from (f"{name} note: {caveat}" for caveat in side.caveats)


def _where(devices: list[str], side: Side) -> str:
    """Return the devices on which something holds, in brackets, or "" if the run has only one."""
    if len(side.devices) < 2 or not devices:
        return ""
    if len(devices) == len(side.devices):
        return f" [all {len(devices)} devices]"
    more = len(devices) - _DEVICES_NAMED
    return f" [{', '.join(devices[:_DEVICES_NAMED])}" + (f" and {more} more]" if more > 0 else "]")
