"""Times on a device's clock, as integer nanoseconds. A float would lose the last digits."""

import re
from datetime import UTC, datetime

SECOND = 1_000_000_000
MILLISECOND = 1_000_000

# 19 digits is the width of logcat's seconds column.
_EPOCH = re.compile(r"([0-9]{1,19})(?:\.([0-9]{1,9}))?")


def parse_epoch(text: str) -> int:
    """Read `SECONDS[.FRACTION]`, with up to nine digits of fraction, or raise ValueError."""
    match = _EPOCH.fullmatch(text)
    if not match:
        raise ValueError(f"not an epoch time: {text!r}")
    return int(match[1]) * SECOND + int((match[2] or "").ljust(9, "0"))


def format_epoch(nanoseconds: int) -> str:
    seconds, fraction = divmod(nanoseconds, SECOND)
    return f"{seconds}.{fraction:09d}".rstrip("0").rstrip(".")


def readable_date(epoch: str) -> str:
    """Return `SECONDS[.FRACTION]` as a date, to the second."""
    try:
        return f"{datetime.fromtimestamp(parse_epoch(epoch) // SECOND, UTC):%Y-%m-%d %H:%M:%S} UTC"
    except (ValueError, OverflowError, OSError):
        return "no date"
