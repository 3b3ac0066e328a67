"""Reads which boot this is, when it began, and the device's time."""

import re

from adbgate.adb.identity import BOOT_ID_FILE, BOOT_ID_FORM
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query
from adbgate.timestamps import parse_epoch


def parse_boot_id(answer: Answer) -> str:
    return answer.one_line(BOOT_ID_FORM, "a boot id")


def parse_boot_time(answer: Answer) -> int:
    """Return btime from /proc/stat, in nanoseconds since the epoch."""
    rows = [line for line in answer.lines() if line.startswith("btime")]
    match = re.fullmatch(r"btime ([0-9]{1,19})", rows[0]) if len(rows) == 1 else None
    if not match:
        raise Garbled("/proc/stat has no readable btime")
    return parse_epoch(match[1])


def parse_now(answer: Answer) -> int:
    """Return the device's time, in nanoseconds since the epoch."""
    return parse_epoch(answer.one_line(r"[0-9]{1,19}\.[0-9]{9}", "the time in seconds and nanoseconds"))


BOOT_ID = Query(f"cat {BOOT_ID_FILE}", parse_boot_id)
BOOT_TIME = Query("cat /proc/stat", parse_boot_time)
NOW = Query("date +%s.%N", parse_now)
