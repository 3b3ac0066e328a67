"""Writes a run in Markdown, for a CI job's summary."""

import re

from adbgate._util.text import shorten, visible
from adbgate.model.record import CheckResult, Record, Status
from adbgate.model.result_text import folded
from adbgate.model.verdict import SEVERITY, Verdict
from adbgate.reports.rows import roots_of
from adbgate.reports.wording import (
    caveats,
    dates,
    dates_of_the_window,
    describe,
    first_few,
    headline,
    measurements,
    repeat_within,
    soak_account,
    suspects,
)

# Together these keep the page under the 1 MiB past which GitHub drops a summary.
MOST_ITEMS = 25
TEXT_LENGTH = 400


def render_markdown(record: Record, verdict: Verdict) -> str:
    source = "" if record.source == "device" else f" ({record.source})"
    blocks = [
        f"## adbgate: {verdict.result}{source}",
        " ".join([headline(verdict), *suspects(record)]),
        f"Suite {code(record.suite.name or '(not collected)')}, run {code(record.run_id)}: "
        f"{verdict.passed} passed, {verdict.failed} failed, {verdict.skipped} skipped.",
    ]
    chain = record.chain
    if chain:
        blocks.append(f"Chain: feature {code(chain.feature)}, build {code(chain.build_id or '(none)')}.")
    if record.soak:
        blocks.append(f"Soak: {soak_account(record.soak, record.options)}.")
    roots = roots_of(record)
    results = [one for one in folded(record.checks) if one.status in (Status.FAIL, Status.SKIP, Status.KNOWN)]
    results.sort(key=lambda result: ((result.device, result.id) in roots, -SEVERITY[result.status]))
    devices = [code(f"{device.name} {device.fingerprint}".rstrip()) for device in record.devices]
    blocks += section("Caveats", list(map(code, caveats(record))))
    blocks += section("Not passed", [_item(one, record) for one in results] or [*map(code, verdict.reasons)])
    blocks += section("Measurements", list(map(code, measurements(record))))
    blocks += section("Times", list(map(code, dates_of_the_window(record))))
    blocks += section("Devices", devices)
    return "\n\n".join(blocks) + "\n"


def code(text: str) -> str:
    """Return text as a code span. Escaping alone would leave URLs, mentions and emoji to be expanded."""
    line = shorten(visible(text), TEXT_LENGTH)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    pad = " " if not line or line[0] in "` " or line[-1] in "` " else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def _item(result: CheckResult, record: Record) -> str:
    repeat = repeat_within(result, TEXT_LENGTH)
    facts = [("expected", result.expected), ("seen", result.seen), ("repeat", repeat)]
    facts += [("likely", line) for line in result.diagnosis[:2]]
    facts += [("time", line) for line in dates(result.times)]
    below = "".join(f"\n  - {name}: {code(text)}" for name, text in facts if text)
    return f"**{result.status}** {code(describe(result, record))}{below}"


def section(title: str, items: list[str]) -> list[str]:
    """Return a heading and a list of the first items, or nothing if there are none."""
    listed = "\n".join(f"- {item}" for item in first_few(items, MOST_ITEMS, " in the report"))
    return [f"### {title}", listed] if items else []
