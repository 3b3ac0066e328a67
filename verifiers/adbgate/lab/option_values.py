"""Converts the text of an option into its value. Each function also serves as argparse's `type=`."""

import re
from argparse import ArgumentTypeError
from collections.abc import Sequence

from adbgate._util.ranges import LONGEST_WAIT
from adbgate._util.text import SECONDS_IN
from adbgate.model.record import SINCE_NOW
from adbgate.timestamps import parse_epoch


def one_of(choices: Sequence[str], text: str) -> str:
    """Return the text, which must be among the choices."""
    if text not in choices:
        raise ArgumentTypeError(f"{text!r} is not {', '.join(choices[:-1])} or {choices[-1]}")
    return text


def whole_number(text: str) -> int:
    """Return a count, which may be 0."""
    if not re.fullmatch("[0-9]{1,9}", text):
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def seconds(text: str) -> float:
    """Return a number of seconds, from 0 to a day."""
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?|\.[0-9]+", text) or float(text) > LONGEST_WAIT:
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, up to {LONGEST_WAIT}")
    return float(text)


def duration(text: str) -> int:
    """Return the seconds in a time such as `30m`."""
    if not re.fullmatch("[0-9]{1,6}[smhd]", text):
        raise ArgumentTypeError(f"{text!r} is not a whole number with a unit, such as 90s, 30m, 8h or 2d")
    return int(text[:-1]) * SECONDS_IN[text[-1]]


def since(text: str) -> str:
    """Return epoch seconds, or `now`, as they were typed."""
    try:
        if text != SINCE_NOW:
            parse_epoch(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not epoch seconds, such as 1790000000.25, or now") from None
    return text
