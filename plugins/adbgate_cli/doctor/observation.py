"""What the doctor reports."""

from functools import partial
from typing import Literal, NamedTuple


class Observation(NamedTuple):
    """One thing that the doctor found, with the remedy if it needs one."""

    level: Literal["ok", "note", "problem"]
    """A note is worth knowing, but is not in the way."""
    subject: str
    message: str
    remedy: str = ""


ok = partial(Observation, "ok")
note = partial(Observation, "note")
problem = partial(Observation, "problem")
