"""How a user's Python says that a check does not apply to a device."""

from typing import NoReturn
from unittest import SkipTest


class NotApplicable(SkipTest):
    """Raised by `not_applicable`. To pytest it is a skip."""


def not_applicable(reason: str) -> NoReturn:
    """End the test as N/A, which neither blocks a PASS nor counts towards one."""
    __tracebackhide__ = True
    if not isinstance(reason, str) or not reason.strip():
        raise ValueError("not_applicable takes the reason, as text")
    raise NotApplicable(reason)
