"""Takes pictures of a display."""

import re
import zlib
from contextlib import suppress
from dataclasses import replace

from adbgate.android.parsing import whole_dump
from adbgate.model.errors import Garbled, QueryFailed, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query

KEPT_BYTES = 4 * 2**20
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_LOGICAL = re.compile(r", displayId ([0-9]{1,9})\b")
_PHYSICAL = re.compile(r'uniqueId "local:([0-9]{1,20})"')


def parse_png(answer: Answer) -> bytes:
    """Return the PNG that screencap printed. Raise Garbled unless each chunk is there and intact."""
    png = answer.stdout_bytes
    if not png.startswith(_SIGNATURE):
        raise Garbled(f"expected a PNG, got {answer.complaint()}")
    kinds, start = [], len(_SIGNATURE)
    while start < len(png):
        end = start + 8 + int.from_bytes(png[start : start + 4], "big")
        if png[end : end + 4] != zlib.crc32(png[start + 4 : end]).to_bytes(4, "big"):
            raise Garbled(f"the PNG is cut short or damaged at byte {start}")
        kinds.append(png[start + 4 : start + 8])
        start = end + 4
    if kinds[:1] != [b"IHDR"] or kinds[-1] != b"IEND" or b"IDAT" not in kinds:
        raise Garbled("the PNG lacks its header, its pixels or its end")
    return png


def parse_physical_displays(answer: Answer) -> dict[int, int | None]:
    """Return the id that screencap takes, by logical id. A virtual display has None."""
    displays = {}
    for line in whole_dump(answer):
        logical = _LOGICAL.search(line)
        if line.lstrip().startswith("mBaseDisplayInfo=") and logical:
            physical = _PHYSICAL.search(line)
            displays[int(logical[1])] = int(physical[1]) if physical else None
    if not displays:
        raise Garbled(f"expected a list of displays, got {answer.complaint()}")
    return displays


PHYSICAL_DISPLAYS = Query("dumpsys display", parse_physical_displays)


def screenshot(probe: Probe, display: int) -> bytes:
    """Run screencap on the physical display behind a logical one, and keep the picture as evidence."""
    command = "screencap -p"
    if display != 0:
        physical = probe.ask(PHYSICAL_DISPLAYS).get(display)
        if physical is None:
            raise probe.cannot_see(f"has no screenshot: display {display} is not a physical display")
        command += f" -d {physical}"
    png = probe.ask(Query(command, parse_png, to_repeat=f"{command} >/dev/null"))
    if len(png) <= KEPT_BYTES:
        probe.evidence.screenshots.append(png)
    return png


def evidence_only(probe: Probe) -> Probe:
    """Return a probe for the same check whose failures change no verdict."""
    # Replies of its own, because a poll makes all those of its last attempt count.
    evidence = replace(probe.evidence, replies={}, unobservable=[])
    return replace(probe, counts=False, shared=None, of_the_check=evidence)


def screenshot_for_report(probe: Probe, display: int = 0) -> None:
    """Take a screenshot if that is possible. A failure changes no verdict."""
    with suppress(QueryFailed, Unobservable):
        screenshot(evidence_only(probe), display)
