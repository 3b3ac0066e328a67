"""Builders of sample Records. Each takes any field as a keyword. Also their reports."""

from functools import partial
from typing import Any

from adbgate.model.cause import Cause
from adbgate.model.record import (
    CheckResult,
    Command,
    DeviceRecord,
    DeviceTime,
    Record,
    Role,
    RunOptions,
    Status,
    Suite,
)
from adbgate.model.verdict import decide
from adbgate.reports.evidence_json import dump_evidence
from adbgate.reports.junit import render_junit
from adbgate.reports.markdown import render_markdown
from adbgate.reports.page import render_page
from adbgate.reports.terminal import render
from adbgate.version import __version__

SERIAL = "0.0.0.0:6520"
BOOT_ID = "6f1c2a9e-3b7d-4c58-9a10-d2e4f6a8b0c1"
STARTED_AT = "2026-03-01T12:00:00.000+00:00"
FINISHED_AT = "2026-03-01T12:00:01.250+00:00"

_SIDEBAR = {
    "boot": ("sys.boot_completed", "= 1", "getprop", "[sys.boot_completed]: [1]\n"),
    "system_server": ("system_server", "pid = 1423", "pidof system_server", "1423\n"),
    "crashes": ("crash buffer", "clean since boot (btime 100)", "logcat -b crash -d", ""),
    "service": ("sidebar service", "registered", "service list", "Found 1 services:\n0\tsidebar: []\n"),
    "package": ("com.android.sidebar", "installed", "pm list packages", "package:com.android.sidebar\n"),
}
_ROLES = {"run": Role.RUN, "chain": Role.CHAIN}


def command(**changes: Any) -> Command:
    fields = {"id": "c1", "device": SERIAL, "command": "getprop", "started_at": STARTED_AT, "status": 0}
    size = len(changes.get("stdout", ""))
    return Command(**{**fields, "duration_ms": 12, "output_bytes": size, **changes})


def check(**changes: Any) -> CheckResult:
    fields = {"id": "boot", "device": SERIAL, "subject": "sys.boot_completed", "message": "= 1"}
    name = changes.get("id", "boot")
    fields["role"] = Role.BASELINE if name in list(_SIDEBAR)[:3] else _ROLES.get(name.split(":")[0], Role.OWN)
    return CheckResult(**{**fields, "status": Status.PASS, "cause": Cause.OK, "duration_ms": 15, **changes})


def device(name: str = SERIAL, **changes: Any) -> DeviceRecord:
    fields = {
        "name": name,
        "serial": name,
        "server": "127.0.0.1:5037",
        "host": "lab-7",
        "boot_ids": [BOOT_ID],
        "closing_boot_id": BOOT_ID,
        "answered": True,
        "fingerprint": "generic/aosp_cf_x86_64_phone/vsoc_x86_64:15/AP4A/1234:userdebug/test-keys",
        "build": {"ro.product.model": "Cuttlefish x86_64 phone"},
    }
    return DeviceRecord(**{**fields, **changes})


def passing(names: tuple[str, ...] = (SERIAL,), **changes: Any) -> Record:
    """The five sidebar checks, passed on each named device."""
    checks, commands = [], []
    for name in names:
        for key, (subject, message, query, output) in _SIDEBAR.items():
            asked = command(id=f"{name}/{key}", device=name, command=query, stdout=output)
            commands.append(asked)
            checks.append(check(id=key, device=name, subject=subject, message=message, commands=[asked.id]))
        commands.append(command(id=f"{name}/closing", device=name, command="cat boot_id", stdout=BOOT_ID))
        checks[-3].times = [DeviceTime(epoch="100", of="boot")]
    files = {"test_sidebar.py": "5e" * 32}
    fields = {
        "source": "device",
        "run_id": "20260301T120000Z-0a1b2c3d",
        "adbgate_version": __version__,
        "started_at": STARTED_AT,
        "finished_at": FINISHED_AT,
        "suite": Suite(name="sidebar", required=list(_SIDEBAR), own=["service", "package"], files=files),
        "devices": [device(name) for name in names],
        "checks": checks,
        "commands": commands,
    }
    return Record(**{**fields, **changes})


def ending_in(status: Status, cause: Cause, message: str, **changes: Any) -> Record:
    """As `passing`, but for the last check: the package."""
    record = passing(**changes)
    last = record.checks[-1]
    last.status, last.cause, last.message = status, cause, message
    return record


def skipping(**changes: Any) -> Record:
    return ending_in(Status.SKIP, Cause.MISSING, "not installed", **changes)


def failing(**changes: Any) -> Record:
    """As `passing`, but with a crash."""
    record = passing(**changes)
    crash = record.checks[2]
    crash.status, crash.cause = Status.FAIL, Cause.CRASHED
    crash.message = "has 1 crash: com.android.sidebar, java.lang.NullPointerException"
    crash.expected, crash.seen = "no crash since boot", "1 crash"
    crash.repeat = f"adb -s {SERIAL} logcat -b crash -d"
    crash.details = ["java.lang.NullPointerException", "  at com.android.sidebar.Panel.show(Panel.java:42)"]
    record.commands[2].stdout = "200.500000000  2101  2101 E AndroidRuntime: FATAL EXCEPTION: main\n"
    record.commands[2].output_bytes = len(record.commands[2].stdout)
    return record


def saying(text: str) -> Record:
    """A failed run with `text` in every free string."""
    said = dict.fromkeys
    words = ["id", "device", "subject", "message", "expected", "seen", "repeat"]
    line = {**said(words, text), "details": [text], "commands": [text]}
    asked = said(["device", "command", "started_at", "stdout", "stderr", "error"], text) | {"output_bytes": 9}
    about = said(["name", "serial", "server", "host", "closing_boot_id", "fingerprint"], text)
    return passing(
        **said(["run_id", "adbgate_version", "started_at", "finished_at"], text),
        source="fake",
        suite=Suite(name=text, required=[text], own=[text], files={text: text}),
        options=RunOptions(since=text, fake_device=text),
        devices=[device(**about, boot_ids=[text], build={text: text}), device("other", serial=text)],
        checks=[check(**line, status=status, cause=Cause.MISMATCH) for status in Status],
        commands=[command(**asked, id=text), command(**asked | {"stderr": f"{text}2"}, id=f"{text}2")],
    )


def written(writer, record: Record, *more: Any):
    """What a writer makes of a record and its verdict."""
    return writer(record, decide(record), *more)


as_evidence = partial(written, dump_evidence)
as_junit = partial(written, render_junit)
as_markdown = partial(written, render_markdown)


def as_page(record: Record) -> str:
    return written(render_page, record, as_evidence(record))


def evidence_saying(result: str, source: str = "device") -> str:
    """The evidence.json of a run that ended in PASS or FAIL."""
    return as_evidence((passing if result == "PASS" else failing)(source=source))


def as_terminal(record: Record) -> str:
    return written(render, record, None)


def write_reports(folder, record: Record) -> None:
    written(folder.write, record)
