"""What `adbgate verify` hands to the plugin in its child process."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from adbgate.session.events import Emit

if TYPE_CHECKING:
    from adbgate.lab.lab import Lab

NAME = "adbgate-supervision"


@dataclass(eq=False)
class Supervision:
    emit: Emit
    """Sends an entry to the parent, which writes the reports and prints the verdict."""
    lab: "Lab | None"
    """Already asking, when the parent could tell what the suite needs."""

    @property
    def __name__(self) -> str:
        return NAME
