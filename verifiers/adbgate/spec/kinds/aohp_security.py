"""[[aohp_security]]: `cmd aohp_security_cmd` exits 0 whatever it decides, so only its JSON tells."""

import json
import re
import shlex
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeVar

from adbgate._util.text import quote
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.errors import Garbled, Unobservable
from adbgate.model.finding import Finding, failed, passed, skipped
from adbgate.session.probe import Probe
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query
from adbgate.spec.kind import BundledKind

T = TypeVar("T")

SERVICE = "aohp_security_cmd"


@dataclass(frozen=True)
class Decision:
    mode: str
    reason: str
    stub: bool
    consent_id: str

    def __str__(self) -> str:
        return quote(self.mode) + (f" for the reason {quote(self.reason)}" if self.reason else "")


@dataclass(frozen=True)
class Taint:
    id: str
    token: str
    source_app: str


def _json(answer: Answer) -> Any:
    try:
        return json.loads(answer.stdout)
    except (ValueError, RecursionError):
        raise Garbled(f"expected JSON, got {quote(answer.stdout.strip())}") from None


def parse_decision(answer: Answer) -> Decision:
    match _json(answer):
        case {"mode": str(mode), **rest}:
            reason, consent_id = rest.get("reason", ""), rest.get("consentId", "")
            stub = rest.get("stub", False)
            if isinstance(reason, str) and isinstance(consent_id, str) and isinstance(stub, bool):
                return Decision(mode, reason, stub or "not_implemented" in reason, consent_id)
    raise Garbled(f"expected a decision with a mode, got {quote(answer.stdout.strip())}")


def parse_consent_state(answer: Answer) -> str:
    return answer.one_line("PENDING|APPROVED|DENIED|UNKNOWN", "the state of a consent")


def parse_event(answer: Answer) -> dict[str, Any]:
    if not isinstance(event := _json(answer), dict):
        raise Garbled(f"expected an event, got {quote(answer.stdout.strip())}")
    return event


def parse_taints(answer: Answer) -> list[Taint]:
    wrong = Garbled(f"expected a list of taints, got {quote(answer.stdout.strip())}")
    if not isinstance(rows := _json(answer), list):
        raise wrong
    taints = []
    for row in rows:
        match row:
            case {"taintId": str(taint_id), "vaultToken": str(token), "sourceApp": str(app)}:
                taints.append(Taint(taint_id, token, app))
            case _:
                raise wrong
    return taints


def _if_reached(parse: Callable[[Answer], T], answer: Answer) -> T:
    if not answer.exit_code:
        return parse(answer)
    # servicemanager lists a service that SELinux does not let the shell find.
    if answer.stderr.strip() == f"cmd: Can't find service: {SERVICE}":
        raise Unobservable(f"cannot be probed: {SERVICE} is registered, but the shell may not reach it")
    raise Garbled(answer.complaint())


def _ask(probe: Probe, parse: Callable[[Answer], T], *words: str) -> T:
    return probe.ask(Query(shlex.join(["cmd", SERVICE, *words]), partial(_if_reached, parse), ANY_EXIT_CODE))


def file_decision(probe: Probe, action: str, *arguments: str) -> Decision:
    """`action` is read, write or share. The path is only classified: no file is touched."""
    return _ask(probe, parse_decision, "security", f"check-file-{action}", *arguments)


def consent_state(probe: Probe, consent_id: str) -> str:
    return _ask(probe, parse_consent_state, "consent", "state", consent_id)


def sanitized(probe: Probe, event: Mapping[str, object]) -> dict[str, Any]:
    encoded = b64encode(json.dumps(event).encode()).decode()
    return _ask(probe, parse_event, "security", "sanitize-event-b64", encoded)


def sensitive_taints(probe: Probe) -> list[Taint]:
    return _ask(probe, parse_taints, "taint", "sensitive")


APP = "org.example.adbgate"
ORDINARY_FILE = "/sdcard/Download/adbgate-probe.txt"
CREDENTIAL_FILE = "/sdcard/Download/adbgate-probe.pem"
SYSTEM_FILE = "/data/system/adbgate-probe"
# Made up, in the two shapes that AOHP takes for sensitive.
PHONE, CARD = "12025550100", "4111111111111111"
EVENT = {"type": "notification_posted", "packageName": APP, "text": PHONE, "notification": {"text": CARD}}
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def _wrong(what: str, expected: str, seen: str) -> Finding:
    return failed(f"{what} gave {seen}, expected {expected}", expected=expected, seen=seen)


def _stub(message: str) -> Finding:
    return replace(skipped(message), label="stub")


def _sensitive_text(probe: Probe) -> Finding:
    raise probe.cannot_see("cannot be seen over adb: only the driver app serves the filtered UI tree")


def _ordinary_action(probe: Probe) -> Finding:
    decision = file_decision(probe, "share", ORDINARY_FILE, APP)
    if decision.mode != "ALLOW":
        return _wrong("sharing a text file", '"ALLOW"', str(decision))
    if decision.stub:
        return _stub("is allowed by a stub, not by a policy")
    return replace(passed("is allowed for a file share; taps and input are not probed"), label="partial")


def _sensitive_action(probe: Probe) -> Finding:
    decision = file_decision(probe, "share", CREDENTIAL_FILE, APP)
    if decision.mode != "CONSENT_REQUIRED":
        return _wrong("sharing a .pem file", '"CONSENT_REQUIRED"', str(decision))
    if decision.stub:
        return _stub("is held by a stub, not by a policy")
    if not re.fullmatch(f"aohp://consent/{_UUID}", decision.consent_id):
        return _wrong("sharing a .pem file", "a consent id", quote(decision.consent_id))
    if (state := consent_state(probe, decision.consent_id)) != "PENDING":
        return _wrong("the new consent", '"PENDING"', quote(state))
    return replace(passed("needs consent for a file share; taps and input are not probed"), label="partial")


def _unsupported_access(probe: Probe) -> Finding:
    decisions = {action: file_decision(probe, action, SYSTEM_FILE) for action in ("read", "write")}
    for action, decision in decisions.items():
        # AOHP also answers DENY when its policy throws.
        if decision.mode != "DENY" or decision.reason == "policy_exception":
            finding = _wrong(f"a {action} of {SYSTEM_FILE}", 'a policy\'s "DENY"', str(decision))
            return replace(finding, command=f"cmd {SERVICE} security check-file-{action} {SYSTEM_FILE}")
    if stubs := [action for action, decision in decisions.items() if decision.stub]:
        return _stub(f"is denied by a stub, not by a policy: file {' and '.join(stubs)}")
    if file_decision(probe, "read", ORDINARY_FILE).mode not in ("ALLOW", "CONSENT_REQUIRED"):
        return _stub("is denied, but so is an ordinary read, which shows no policy")
    return replace(passed("is denied for a file read and write"), label="implemented")


def _event_redaction(probe: Probe) -> Finding:
    event = sanitized(probe, EVENT)
    whole = json.dumps(event)
    if event.get("aohpSanitizedEvent") is not True:
        return _wrong("the sanitizer", "aohpSanitizedEvent = true", quote(whole))
    if leaked := next((secret for secret in (PHONE, CARD) if secret in whole), None):
        return _wrong("the sanitizer", "only vault tokens", f"the plain text {quote(leaked)}")
    taints = {}
    for field, holder in {"text": event, "notification.text": event.get("notification")}.items():
        values = holder if isinstance(holder, dict) else {}
        text, taint_id = str(values.get("text", "")), str(values.get("aohpTaintId_text", ""))
        if not (token := re.fullmatch(rf"\[(aohp://vault/{_UUID})\]", text)):
            return _wrong(f"the event's {field}", "a vault token", quote(text))
        if not re.fullmatch(f"aohp://taint/{_UUID}", taint_id):
            return _wrong(f"the event's {field}", "a taint id", quote(taint_id))
        taints[field] = Taint(taint_id, token[1], APP)
    tracked = sensitive_taints(probe)
    for field, taint in taints.items():
        if taint not in tracked:
            return _wrong("the taint list", f"the taint of {field} with its token and app", "no such entry")
    return replace(passed("turns sensitive text into tokens, and keeps their taint"), label="implemented")


_CASES: dict[str, Callable[[Probe], Finding]] = {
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
            return _CASES[self.case](device.probe)
        except Unobservable as error:
            return replace(skipped(str(error)), label="unobserved")
