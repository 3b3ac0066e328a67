"""What the doctor reports."""

from functools import partial
from typing import Literal, NamedTuple


class Observation(NamedTuple):
    level: Literal["ok", "note", "problem"]
    """A note is worth knowing, but is not in the way."""
    subject: str
    message: str
    remedy: str = ""


ok = partial(Observation, "ok")
note = partial(Observation, "note")
problem = partial(Observation, "problem")
