"""Remembers what a run has done to one device that later checks must allow for."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adbgate.android.window import Mark


@dataclass
class Timeline:
    """The reboots, the expected restarts and a spec's steps so far."""

    rebooted: bool = False
    expected_restarts: int = 0
    """How often system_server has restarted in this boot inside `expect_restart`."""
    steps: dict[object, "Mark"] = field(default_factory=dict)
    """By a spec's table that acts: the moment before it."""
    step: "Mark | None" = None
    """The one that `since = "step"` means for the table that is running."""
    blocked: dict[object, str] = field(default_factory=dict)
    """By a spec's `[[do]]`: why the tables after it cannot run, or "" if they can."""
