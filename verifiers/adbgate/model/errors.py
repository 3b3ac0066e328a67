"""The errors that adbgate raises."""

from adbgate._util.text import visible
from adbgate.model.cause import Cause
from adbgate.model.faults import Fault


class Garbled(Exception):
    """Raised by a parser: the answer does not have the expected shape."""


class Unobservable(Exception):
    """The device answered, but cannot show this. Caught or not, the check is at best SKIP."""

    def __init__(self, why: str = "", command: str = "", details: tuple[str, ...] = ()) -> None:
        super().__init__(why)
        self.command = command
        self.details = details


class NeedsRoot(Unobservable):
    """Raised by a parser: the shell may not see this. The probe adds the advice that suits the build."""


class ActionFailed(Exception):
    """The device did not change as it should have. Caught or not, the check is FAIL."""

    def __init__(self, why: str, action: str = "", refusal: Fault | None = None) -> None:
        super().__init__(visible(f"{action}: {why}" if action else why))
        self.why = why
        self.refusal = refusal
        """Inside `expect_refusal`: the device's own refusal, if that is what went wrong."""


class QueryFailed(Exception):
    """The device gave no usable answer. Catching this does not stop the run from ending in FAIL."""

    cause = Cause.QUERY_FAILED

    def __init__(self, reason: str, *, not_recorded: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.not_recorded = not_recorded
        """In a replay: the recording does not hold the question."""
        self.serial = ""
        self.command = ""
        self.stdout = ""
        self.stderr = ""
        self.exit_code: int | None = None

    def __str__(self) -> str:
        asked = f" (`{self.command}` on {self.serial})" if self.command else ""
        return visible(self.reason + asked)


class QueryTimedOut(QueryFailed):
    """The whole answer did not arrive within the query's deadline."""

    cause = Cause.TIMED_OUT


class DeviceUnreachable(QueryFailed):
    """The adb server, or the pinned device behind it, could not be reached."""

    cause = Cause.UNREACHABLE


class NoShellV2(DeviceUnreachable):
    """The device or its adb server is too old to report a command's exit status."""


class AnotherDevice(DeviceUnreachable):
    """The device that has the serial now is not the run's, or cannot be shown to be."""

    def __init__(self, reason: str, boot_id: str | None = None) -> None:
        super().__init__(reason)
        self.boot_id = boot_id
        """Given when it may well be the run's device, after a reboot."""


class NoLease(Exception):
    """The devices could not be leased, so none was asked anything."""
