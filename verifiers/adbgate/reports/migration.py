"""Brings a record of format 1 or 2 up to format 3.

Those formats kept some facts only in the wording of ids, subjects and messages. This is the one module that
reads that wording. It describes what 0.1.0 and 0.2.0 wrote, so it does not follow later changes of wording.
"""

import re

from adbgate.model.record import CheckResult, DeviceTime, Record, Role
from adbgate.version import FIRST_RELEASE

_NOTE = "note: "
_EPOCH = r"([0-9]+(?:\.[0-9]+)?)\b"
_WINDOW_TIME = re.compile(rf"(?:(btime )|since[ =]|clock \(){_EPOCH}")
_EVENT_TIME = re.compile(rf"at (?=[0-9.]+[:, ].*: ){_EPOCH}")
_OF_A_RECORDING = re.compile(r"\brecord(ing|ed)\b")


def migrate(record: Record) -> None:
    """Fill in the fields that format 3 added to each result."""
    baseline = set(record.suite.required) - set(record.suite.own)
    failing_round = record.soak.first_failing.checks if record.soak and record.soak.first_failing else []
    for result in (*record.checks, *failing_round):
        result.role = _role(result, record, baseline)
        result.notes = [line.removeprefix(_NOTE) for line in result.details if line.startswith(_NOTE)]
        result.details = [line for line in result.details if not line.startswith(_NOTE)]
        result.times = _times(result)
        result.not_recorded = record.source == "replay" and bool(_OF_A_RECORDING.search(result.message))


def _role(result: CheckResult, record: Record, baseline: set[str]) -> Role:
    """Return the role under which the verdict is the one that the record's release gave."""
    if result.id.startswith("run:"):
        return Role.RUN
    if record.chain and result.id in record.chain.checks:
        return Role.CHAIN
    # 0.1.0 let a waiver cover the other two baseline checks, as if they were the suite's own.
    if result.subject == "system_server":
        return Role.BASELINE
    return Role.BASELINE if result.id in baseline and record.adbgate_version != FIRST_RELEASE else Role.OWN


def _times(result: CheckResult) -> list[DeviceTime]:
    windows = _WINDOW_TIME.findall(result.message)
    events = filter(None, map(_EVENT_TIME.match, result.details))
    return [
        *(DeviceTime(epoch=epoch, of="boot" if is_boot else "window") for is_boot, epoch in windows),
        *(DeviceTime(epoch=event[1], of="event") for event in events),
    ]
