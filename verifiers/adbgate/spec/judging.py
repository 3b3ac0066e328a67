"""Runs one check of a spec on one device: its condition, its poll and its diagnosis."""

from dataclasses import dataclass

from adbgate._util.clock import now
from adbgate._util.text import quote
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.finding import Finding, as_check, query_failed, skipped
from adbgate.model.record import Check, Status
from adbgate.monitors.monitored_device import MonitoredDevice
from adbgate.run.diagnosis import diagnosed
from adbgate.session.probe import Probe, SharedAnswers
from adbgate.spec.kind import Kind, OnlyIf

PAUSE = 0.5


@dataclass(frozen=True)
class SpecCheck:
    name: str
    """Unique in its spec, and the subject of its line."""
    kind: Kind

    @property
    def runs_alone(self) -> bool:
        return self.kind.acts or self.kind.within is not None


def judge(check: SpecCheck, check_id: str, monitored: MonitoredDevice) -> Check:
    started, kind = now(), check.kind
    probe = Probe(monitored.session, monitored.current)
    finding = _not_applicable(kind.only_if, Device(monitored, probe)) if kind.only_if else None
    if finding is None and check.runs_alone:
        finding, last = _poll(kind, monitored)
        last.trail = probe.trail | last.trail
        probe = last
        monitored.forget_answers()
    elif finding is None:
        finding = _attempt(kind, Device(monitored, probe))
    line = diagnosed(as_check(finding, probe, check_id, check.name), probe, monitored)
    line.duration_ms = round((now() - started) * 1000)
    return line


def _not_applicable(condition: OnlyIf, device: Device) -> Finding | None:
    try:
        value = device.getprop(condition.property) or condition.default
    except QueryFailed as error:
        return query_failed(error)
    except Unobservable as error:
        return skipped(f"may or may not apply, as its condition {error}")
    if value is None:
        return skipped(f"may or may not apply: {condition.property} is not set, and only_if has no default")
    if condition.holds_for(value):
        return None
    why = f"does not apply: {condition.property} = {quote(value)}"
    return Finding(Status.NOT_APPLICABLE, Cause.NOT_APPLICABLE, why)


def _poll(kind: Kind, monitored: MonitoredDevice) -> tuple[Finding, Probe]:
    """Without `within`, one attempt. No attempt counts until it turns out to be the last."""
    started = now()
    while True:
        probe = Probe(monitored.session, None if kind.acts else SharedAnswers(), counts=kind.within is None)
        finding = _attempt(kind, Device(monitored, probe))
        if finding.status is Status.PASS or kind.within is None:
            break
        if not monitored.session.host.try_again("check", now() - started, kind.within, PAUSE):
            break
    if kind.within is not None:
        probe.make_count()
    return finding, probe


def _attempt(kind: Kind, device: Device) -> Finding:
    try:
        return kind.check(device)
    except QueryFailed as error:
        return query_failed(error)
    except Unobservable as error:
        return skipped(str(error))
