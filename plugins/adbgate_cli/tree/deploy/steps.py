"""How a deployment shows its steps, and how it stops."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from adbgate.model.errors import QueryFailed, Unobservable

Say = Callable[[str], None]
"""Takes one line, which may hold a device's text after its start."""


class StepFailed(Exception):
    """Nothing further is sent to any device."""


@contextmanager
def step(say: Say, name: str) -> Iterator[None]:
    try:
        yield
    except (StepFailed, QueryFailed, Unobservable, OSError) as error:
        raise StepFailed(f"{name}: {error}") from None
    say(f"ok    {name}")
