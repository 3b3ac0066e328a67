"""The host's clock, for durations."""

import time


def now() -> float:
    """Seconds on a clock that all processes share, and that freezegun in a user's test leaves alone."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)
