"""Writes junit.xml."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from adbgate._util.text import visible
from adbgate.model.record import Record, Status
from adbgate.model.verdict import Verdict
from adbgate.reports.rows import arrange, verdict_rows
from adbgate.reports.wording import caveats, measurements, soak_account

_TAGS = {Status.PASS: "system-out", Status.FAIL: "failure"}
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(record: Record, verdict: Verdict) -> str:
    rows = arrange(record)[0] + verdict_rows(verdict)
    name = record.suite.name or "adbgate"
    root = Element("testsuites", name="adbgate")
    title = name if record.source == "device" else f"{name} ({record.source})"
    suite = add_element(root, "testsuite", name=title)
    stated = [("result", verdict.result.value), ("source", record.source), ("run_id", record.run_id)]
    stated += [("caveat", caveat) for caveat in caveats(record)]
    stated += [("soak", soak_account(record.soak, record.options))] if record.soak else []
    stated += [("measured", line) for line in measurements(record)]
    stated += [("attachment", each.path) for device in record.devices for each in device.attachments]
    add_properties(suite, ((f"adbgate.{key}", value) for key, value in stated))
    own = set(record.suite.own)
    for row in rows:
        result = row.check
        # CI servers follow a test by its name, so a lone device's serial and the suite's name stay out of it.
        test = row.full_id if len(record.devices) > 1 else result.id
        group = result.id.partition("::")[0] if result.id in own else name
        case = add_element(suite, "testcase", classname=group, name=test, time=_seconds(result.duration_ms))
        if result.properties:
            add_properties(case, ((each.name, each.value) for each in result.properties))
        tag = "error" if row.is_error else _TAGS.get(result.status, "skipped")
        why = {} if result.status is Status.PASS else {"type": result.cause.value, "message": row.line}
        add_element(case, tag, **why).text = row.log()
    suite.set("time", _seconds(sum(result.duration_ms for result in record.checks)))
    suite.set("timestamp", visible(record.started_at))
    return junit_text(root)


def junit_text(root: Element) -> str:
    """Count each suite's cases, and return the file's text."""
    for suite in root:
        suite.set("tests", str(len(suite.findall("testcase"))))
        suite.attrib |= {key: str(len(suite.findall(f"testcase/{tag}"))) for key, tag in _COUNTED.items()}
    indent(root, space="")
    text = tostring(root, "unicode")
    # Jenkins and GitLab would publish any file of the host that a device names in this way.
    text = text.replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def add_element(parent: Element, tag: str, /, **attributes: object) -> Element:
    """Add a child element, and spell out the characters that XML forbids, which ElementTree would write."""
    return SubElement(parent, tag, {key: visible(str(value)) for key, value in attributes.items()})


def add_properties(parent: Element, pairs: Iterable[tuple[str, str]]) -> None:
    properties = add_element(parent, "properties")
    for name, value in pairs:
        add_element(properties, "property", name=name, value=value)


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"
