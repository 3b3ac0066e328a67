"""The host's clocks."""

import time


def now() -> float:
    """Seconds on a clock that all processes share, and that freezegun in a user's test leaves alone."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def wall_time() -> float:
    """Return epoch seconds, which also pass while the host sleeps. freezegun leaves this alone too."""
    return time.clock_gettime(time.CLOCK_REALTIME)
