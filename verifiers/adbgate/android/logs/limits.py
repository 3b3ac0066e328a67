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

ENLARGED = "8192K"
NO_LIMIT = "0"

_BUSY = ("main", "system")
_OTHERS = ("events", "radio", "kernel")
_EXACT_BELOW = 2**20
"""From this size on, logcat rounds it down to whole MiB."""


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
        return self.name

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
        ours = [buffer for buffer, size in self._each(probe).items() if size == ENLARGED]
        return BufferSize(",".join(ours)).write(probe, old) if ours else False

    def _each(self, probe: Probe) -> dict[str, str]:
        buffers = self.name.split(",")
        sizes = probe.ask(sizes_of(*buffers))
        return {buffer: f"{sizes[buffer].limit // 2**10}K" for buffer in buffers}


@dataclass(frozen=True)
class AuditRate(_Limit):
    """The kernel's limit, as root sets it. Nothing can read it, so it goes back to a boot's own."""

    action = "set_audit_rate"
    name: str = "limit"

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


LIMITS_BY_ACTION: dict[str, type[StoredValue]] = {kind.action: kind for kind in (BufferSize, AuditRate)}


def worth_enlarging(probe: Probe) -> list[BufferSize]:
    """Return the buffers to enlarge for a run, in groups of one size.

    logd discards whole chunks of a quarter of the size, so shrinking a buffer again may empty it. That would
    cost a later run a log that is whole, so the quiet buffers are left alone until they are full. Without
    statistics, a later run might not even see that loss.
    """
    if probe.ask(counts_of(*_BUSY)) is None:
        return []
    sizes, by_size = probe.ask(sizes_of(*_BUSY, *_OTHERS)), dict[int, list[str]]()
    for buffer in (*_BUSY, *_OTHERS):
        size = sizes[buffer]
        if size.limit < _EXACT_BELOW and (buffer in _BUSY or size.may_have_wrapped):
            by_size.setdefault(size.limit, []).append(buffer)
    return [BufferSize(",".join(buffers)) for buffers in by_size.values()]
