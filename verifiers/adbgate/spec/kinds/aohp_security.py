import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from adbgate._util.text import quote
from adbgate.android.aohp_security import (
    SERVICE,
    Taint,
    consent_state,
    file_decision,
    sanitized,
    sensitive_taints,
)
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.errors import Unobservable
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.session.probe import Probe
from adbgate.spec.kind import BundledKind, first_of, mismatch

APP = "org.example.adbgate"
ORDINARY_FILE = "/sdcard/Download/adbgate-probe.txt"
CREDENTIAL_FILE = "/sdcard/Download/adbgate-probe.pem"
SYSTEM_FILE = "/data/system/adbgate-probe"
# Synthetic, in the two shapes that AOHP takes for sensitive.
PHONE, CARD = "12025550100", "4111111111111111"
EVENT = {"type": "notification_posted", "packageName": APP, "text": PHONE, "notification": {"text": CARD}}
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def _stub(message: str) -> Finding:
    """Return the SKIP for an answer that no real policy gave."""
    return replace(skipped(message), label="stub")


def _sensitive_text(probe: Probe) -> Iterator[Finding]:
    raise probe.cannot_see("cannot be seen over adb: only the driver app serves the filtered UI tree")


def _ordinary_action(probe: Probe) -> Iterator[Finding]:
    """Check that a policy allows sharing a text file."""
    decision = file_decision(probe, "share", ORDINARY_FILE, APP)
    if decision.mode != "ALLOW":
        yield mismatch("sharing a text file gave", '"ALLOW"', str(decision))
    elif decision.stub:
        yield _stub("is allowed by a stub, not by a policy")
    yield replace(passed("is allowed for a file share; taps and input are not probed"), label="partial")


def _sensitive_action(probe: Probe) -> Iterator[Finding]:
    """Check that sharing a credential waits for the user's consent."""
    decision = file_decision(probe, "share", CREDENTIAL_FILE, APP)
    if decision.mode != "CONSENT_REQUIRED":
        yield mismatch("sharing a .pem file gave", '"CONSENT_REQUIRED"', str(decision))
    elif decision.stub:
        yield _stub("is held by a stub, not by a policy")
    elif not re.fullmatch(f"aohp://consent/{_UUID}", decision.consent_id):
        yield mismatch("sharing a .pem file gave", "a consent id", quote(decision.consent_id))
    else:
        state = consent_state(probe, decision.consent_id)
        if state != "PENDING":
            yield mismatch("the new consent gave", '"PENDING"', quote(state))
    yield replace(passed("needs consent for a file share; taps and input are not probed"), label="partial")


def _unsupported_access(probe: Probe) -> Iterator[Finding]:
    """Check that a policy denies a system file, and not an ordinary one."""
    stubs = []
    decisions = {action: file_decision(probe, action, SYSTEM_FILE) for action in ("read", "write")}
    for action, decision in decisions.items():
        # AOHP also answers DENY when its policy throws.
        if decision.mode != "DENY" or decision.reason == "policy_exception":
            finding = mismatch(f"a {action} of {SYSTEM_FILE} gave", 'a policy\'s "DENY"', str(decision))
            yield replace(finding, command=f"cmd {SERVICE} security check-file-{action} {SYSTEM_FILE}")
        elif decision.stub:
            stubs.append(action)
    if stubs:
        yield _stub(f"is denied by a stub, not by a policy: file {' and '.join(stubs)}")
    elif file_decision(probe, "read", ORDINARY_FILE).mode not in ("ALLOW", "CONSENT_REQUIRED"):
        yield _stub("is denied, but so is an ordinary read, which shows no policy")
    yield replace(passed("is denied for a file read and write"), label="implemented")


def _event_redaction(probe: Probe) -> Iterator[Finding]:
    """Check that an event's sensitive text turns into vault tokens whose taint is tracked."""
    event = sanitized(probe, EVENT)
    whole = json.dumps(event)
    if event.get("aohpSanitizedEvent") is not True:
        yield mismatch("the sanitizer gave", "aohpSanitizedEvent = true", quote(whole))
        return
    for secret in (PHONE, CARD):
        if secret in whole:
            yield mismatch("the sanitizer gave", "only vault tokens", f"the plain text {quote(secret)}")
    taints = {}
    for field, holder in {"text": event, "notification.text": event.get("notification")}.items():
        values = holder if isinstance(holder, dict) else {}
        text, taint_id = str(values.get("text", "")), str(values.get("aohpTaintId_text", ""))
        token = re.fullmatch(rf"\[(aohp://vault/{_UUID})\]", text)
        if text in (PHONE, CARD):
            continue
        if not token:
            yield mismatch(f"the event's {field} gave", "a vault token", quote(text))
        elif not re.fullmatch(f"aohp://taint/{_UUID}", taint_id):
            yield mismatch(f"the event's {field} gave", "a taint id", quote(taint_id))
        else:
            taints[field] = Taint(taint_id, token[1], APP)
    tracked = sensitive_taints(probe)
    for field, taint in taints.items():
        if taint not in tracked:
            expected = f"the taint of {field} with its token and app"
            yield mismatch("the taint list gave", expected, "no such entry")
    yield replace(passed("turns sensitive text into tokens, and keeps their taint"), label="implemented")


_CASES: dict[str, Callable[[Probe], Iterator[Finding]]] = {
    "sensitive_text": _sensitive_text,
    "ordinary_action": _ordinary_action,
    "sensitive_action": _sensitive_action,
    "unsupported_access": _unsupported_access,
    "event_redaction": _event_redaction,
}


class AohpSecurityCheck(BundledKind):
    """One of AOHP's security cases, as far as adb reaches it. It leaves state in system_server's memory."""

    acts = True

    case: Literal[
        "sensitive_text", "ordinary_action", "sensitive_action", "unsupported_access", "event_redaction"
    ]

    def subject(self) -> str:
        return f"aohp {self.case.replace('_', ' ')}"

    def check(self, device: Device) -> Finding:
        if not device.service(SERVICE).registered:
            message = f"needs the service {SERVICE}, which is not registered"
            return failed(message, expected="registered", seen="not registered", cause=Cause.MISSING)
        try:
            return first_of(device.probe, _CASES[self.case](device.probe))
        except Unobservable as error:
            return replace(skipped(str(error)), label="unobserved")
