"""What `assert device.something(...)` means.

Python takes any object for true, so that line would pass whatever the device said. Each value that `Device`
gives either has one plain meaning as a condition, or refuses to be one.
"""

from collections.abc import Callable
from typing import NoReturn


def ambiguous(*attributes: str) -> Callable[[object], NoReturn]:
    """Return a `__bool__` that raises TypeError, and names the attributes to test in its place."""

    def refuse(value: object) -> NoReturn:
        __tracebackhide__ = True
        choices = " or ".join(f".{name}" for name in attributes)
        raise TypeError(f"{type(value).__name__} is neither true nor false: test its {choices}")

    return refuse
