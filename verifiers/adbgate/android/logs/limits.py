"""Reads and writes the limits that make a log lose records: the buffers' sizes and the audit rate."""

import re
from dataclasses import dataclass
from typing import Any

from adbgate.android.logs.audit import STOCK_RATE
from adbgate.android.logs.logd import FOLLOWED, counts_of, sizes_of
from adbgate.android.properties import one_property
from adbgate.android.stored_values import StoredValue
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Query, tell

NO_LIMIT = "0"
STOCK_SIZE = 256 * 2**10

_BUFFERS = ("main", "system", "events")


class _Limit(StoredValue):
    """A limit that a reboot sets anew. Its value is a number, and no secret."""

    @property
    def outlives_reboot(self) -> bool:
        return False

    def traces_of(self, old: str | None) -> dict[str, str]:
        return {}

    def check(self, value: str | None, *, keep: bool) -> None:
        if not re.fullmatch("([0-9]{1,6}K?)?", value or ""):
            raise ValueError(f"not a limit: {value!r}")


@dataclass(frozen=True)
class BufferSize(_Limit):
    """The size of some of logd's buffers, in KiB as `logcat -G` takes it."""

    action = "set_log_size"
    name: str
    """The buffers, with commas between them."""

    def __str__(self) -> str:
        return f"logd's {self.name}"

    def check(self, value: str | None, *, keep: bool) -> None:
        super().check(value, keep=keep)
        if not set(self.name.split(",")) <= set(FOLLOWED):
            raise ValueError(f"not a list of log buffers: {self.name!r}")

    def query(self) -> Query[Any]:
        return sizes_of(*self.name.split(","))

    def command(self, value: str | None) -> list[str]:
        return ["logcat", "-b", self.name, "-G", value or ""]

    def read(self, probe: Probe) -> str:
        return ",".join(dict.fromkeys(self._each(probe).values()))

    def values_in_force(self, probe: Probe) -> set[str | None]:
        return {*self._each(probe).values()}

    def put_back(self, probe: Probe, old: str | None) -> bool:
        """Shrink the buffers that are still as adbgate made them."""
        ours = [buffer for buffer, size in self._each(probe).items() if size == enlarged(old or "")]
        return BufferSize(",".join(ours)).write(probe, old) if ours else False

    def _each(self, probe: Probe) -> dict[str, str]:
        buffers = self.name.split(",")
        sizes = probe.ask(sizes_of(*buffers))
        return {buffer: f"{sizes[buffer].limit // 2**10}K" for buffer in buffers}


@dataclass(frozen=True)
class AuditRate(_Limit):
    """The kernel's limit, as root sets it. Nothing can read it, so it goes back to a boot's own."""

    action = "set_audit_rate"
    name: str = "audit_rate_limit"

    def __str__(self) -> str:
        return self.name

    def query(self) -> Query[Any]:
        return one_property("init.svc.logd-auditctl")

    def command(self, value: str | None) -> list[str]:
        return ["auditctl", "-r", value or ""]

    def read(self, probe: Probe) -> str:
        return str(STOCK_RATE)

    def values_in_force(self, probe: Probe) -> set[str | None]:
        return {NO_LIMIT}

    def write(self, probe: Probe, value: str | None) -> bool:
        answer = probe.ask(tell(*self.command(value)))
        if answer.exit_code or answer.stdout_bytes or answer.stderr_bytes:
            raise ActionFailed(f"auditctl, which takes root, ended with {answer.complaint()}")
        return False

    def put_back(self, probe: Probe, old: str | None) -> bool:
        return self.write(probe, old)


def enlarged(size: str) -> str:
    """Return the size to which a buffer may grow for a run.

    logd writes into a chunk of a quarter of the size, and discards whole chunks. So shrinking a buffer to a
    quarter or less would empty it, and with it go the lines that a failure tells its reader to look at.
    """
    return f"{3 * int(size.removesuffix('K') or 0)}K"


def worth_enlarging(probe: Probe) -> dict[BufferSize, str]:
    """Return the buffers to enlarge for a run, in groups of one size, each with its new size.

    Shrinking them again may discard their oldest records. So `events`, which can hold a whole boot's denials,
    is left alone until it has wrapped. Without statistics, a later run might not even see that loss.
    """
    counts = probe.ask(counts_of(*_BUFFERS))
    if counts is None:
        return {}
    sizes, by_size = probe.ask(sizes_of(*_BUFFERS)), dict[str, list[str]]()
    for buffer in _BUFFERS:
        size = sizes[buffer]
        has_wrapped = size.may_have_wrapped and counts[buffer].discarded
        if size.limit <= STOCK_SIZE and (buffer != "events" or has_wrapped):
            by_size.setdefault(f"{size.limit // 2**10}K", []).append(buffer)
    return {BufferSize(",".join(buffers)): enlarged(size) for size, buffers in by_size.items()}
