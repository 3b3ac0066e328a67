"""Says how far a soak has come, in plain lines, which a CI log shows as a terminal does."""

import sys

from adbgate._util.clock import now
from adbgate._util.console import say
from adbgate.model.record import RunOptions, Soak
from adbgate.reports.wording import soak_account

PAUSE_ON_A_TERMINAL = 5
PAUSE_IN_A_LOG = 30


class SoakProgress:
    """Prints a line after the first round, after the first that fails, and then now and again."""

    def __init__(self) -> None:
        self._said_at: float | None = None
        self._has_failed = False

    def __call__(self, soak: Soak, options: RunOptions) -> None:
        pause = PAUSE_ON_A_TERMINAL if sys.stderr.isatty() else PAUSE_IN_A_LOG
        if self._said_at is None or now() - self._said_at >= pause or bool(soak.failed) != self._has_failed:
            self._said_at, self._has_failed = now(), bool(soak.failed)
            say(f"adbgate: soak: {soak_account(soak, options)}", to=sys.stderr)
