"""junit.xml. Written as text: the escaping that shows control characters also keeps the XML valid."""

from collections import Counter
from html import escape

from adbgate._util.text import visible
from adbgate.model.record import Record, Status
from adbgate.model.verdict import Verdict
from adbgate.reports.rows import Row, arrange, verdict_rows
from adbgate.reports.wording import caveats


def render_junit(record: Record, verdict: Verdict) -> str:
    rows = arrange(record)[0] + verdict_rows(verdict)
    outcomes = Counter(map(_outcome, rows))
    name = record.suite.name or "adbgate"
    suite = _attributes(
        name=name if record.source == "device" else f"{name} ({record.source})",
        tests=len(rows),
        failures=outcomes["failure"],
        errors=outcomes["error"],
        skipped=outcomes["skipped"],
        time=_seconds(sum(check.duration_ms for check in record.checks)),
        timestamp=record.started_at,
    )
    properties = [
        ("adbgate.result", verdict.result.value),
        ("adbgate.source", record.source),
        ("adbgate.run_id", record.run_id),
        *(("adbgate.caveat", caveat) for caveat in caveats(record)),
    ]
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<testsuites name="adbgate">',
        f"<testsuite {suite}>",
        "<properties>",
        *(f"<property {_attributes(name=key, value=value)}/>" for key, value in properties),
        "</properties>",
        *(_testcase(row, name, len(record.devices) > 1) for row in rows),
        "</testsuite>",
        "</testsuites>",
    ]
    return "\n".join(lines) + "\n"


def _outcome(row: Row) -> str | None:
    if row.check.status is Status.PASS:
        return None
    if row.check.status is Status.FAIL:
        return "error" if row.is_error else "failure"
    return "skipped"


def _testcase(row: Row, suite: str, several_devices: bool) -> str:
    check = row.check
    # CI servers follow a test by its name, so a lone device's serial stays out of it.
    name = f"{check.id}[{check.device}]" if several_devices and check.device else check.id
    case = _attributes(classname=suite, name=name, time=_seconds(check.duration_ms))
    log = escape(row.log(), quote=False)
    if tag := _outcome(row):
        body = f"<{tag} {_attributes(type=check.cause.value, message=row.line)}>{log}</{tag}>"
    else:
        body = f"<system-out>{log}</system-out>"
    return f"<testcase {case}>{body}</testcase>"


def _attributes(**values: object) -> str:
    return " ".join(f'{name}="{escape(visible(str(value)))}"' for name, value in values.items())


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"
