"""Records of the bundled suite, as a gate or a history would find them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from adbgate.history.gate.expected import expected_suites
from adbgate.model.cause import Cause
from adbgate.model.record import Status, Suite
from support import records
from support.records import as_evidence

SIDEBAR = expected_suites(["sidebar"], Path())(records.passing())


def real(*names, ago=60, lost=(), make=records.passing, **changes):
    """A run of the bundled suite that started `ago` minutes ago."""
    when = (datetime.now(UTC) - timedelta(minutes=ago)).isoformat()
    record = make(**{"names": names or ("a",), "started_at": when, "finished_at": when, **changes})
    ids = dict(zip(record.suite.required, (*SIDEBAR.baseline, *SIDEBAR.own), strict=True))
    record.suite = Suite(
        name="sidebar", required=[*ids.values()], own=[*SIDEBAR.own], files={**SIDEBAR.hashes}
    )
    for check in record.checks:
        check.id = ids[check.id]
        if check.device in lost:
            check.status, check.cause, check.commands = Status.SKIP, Cause.NOT_RUN, []
    record.commands = [command for command in record.commands if command.device not in lost]
    for device in record.devices:
        device.boot_ids, device.closing_boot_id = [f"boot-{device.name}"], f"boot-{device.name}"
        if device.name in lost:
            device.boot_ids, device.closing_boot_id, device.answered, device.fingerprint = [], "", False, ""
            fault = {"status": Status.FAIL, "cause": Cause.UNREACHABLE, "message": "unreachable"}
            record.checks.append(
                records.check(id="run:unreachable", device=device.name, subject="it is", **fault)
            )
    return record


def stored(folder, product, *names, build="1", **changes):
    """Writes a run of the bundled suite on this product, and gives its record."""
    record = real(*names, **{"run_id": str(folder), **changes})
    for device in record.devices:
        device.fingerprint = (
            f"generic/{product}/vsoc:15/AP4A/{build}:userdebug/test-keys" if device.answered else ""
        )
    return store(folder, record)


def store(folder, record):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "evidence.json").write_text(as_evidence(record))
    return record
