"""Checks the numbers that a call is given. A spec's keys have the same limits."""

from typing import TypeVar

Number = TypeVar("Number", bound=float | None)

INT_LIMIT = 2**31
"""Android keeps a user's or a display's id in a signed int."""
LONGEST_WAIT = 86_400


def check_natural(number: Number, what: str) -> Number:
    """Return a user's or a display's id, or None. Raise ValueError for what cannot be one."""
    if number is None or (
        not isinstance(number, bool) and isinstance(number, int) and 0 <= number < INT_LIMIT
    ):
        return number
    raise ValueError(f"{what} is a whole number from 0 to {INT_LIMIT - 1}, not {number!r}")


def check_seconds(timeout: float) -> float:
    """Return `timeout`. Raise ValueError unless it is a usable number of seconds."""
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 <= timeout <= LONGEST_WAIT:
        raise ValueError(f"timeout is a number of seconds, up to {LONGEST_WAIT}, not {timeout!r}")
    return timeout


def check_query_timeout(timeout: float | None) -> float | None:
    """Check a timeout as `check_seconds` does. None stands for --query-timeout."""
    return None if timeout is None else check_seconds(timeout)
