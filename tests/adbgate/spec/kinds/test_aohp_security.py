import json

import pytest

from adbgate.spec.kinds.aohp_security import AohpSecurityCheck
from support.fakes import BREAKAGES, served

UUID = "00000000-0000-4000-8000-00000000000"
DENY = {"mode": "DENY", "reason": "outside_shared_storage"}
TOKEN = {"text": f"[aohp://vault/{UUID}1]", "aohpTaintId_text": f"aohp://taint/{UUID}3"}
EVENT = {**TOKEN, "notification": TOKEN, "aohpSanitizedEvent": True}
OTHER_TAINT = {"taintId": f"aohp://taint/{UUID}3", "vaultToken": "x", "sourceApp": "org.example.adbgate"}


def judged(case, answers):
    commands = [{"matches": pattern, "stdout": json.dumps(answer)} for pattern, answer in answers.items()]
    with served({"extends": "aohp-security/healthy", "commands": commands}) as bench:
        return bench.check(AohpSecurityCheck, case=case)


@pytest.mark.parametrize(
    ("answers", "status", "label"),
    [
        ({"read /sdcard": {"mode": "ALLOW"}, "check-file": DENY}, "PASS", "implemented"),
        ({"check-file": DENY}, "SKIP", "stub"),
        ({"read /sdcard": {"mode": "ALLOW"}, "check-file-read": DENY}, "SKIP", "stub"),
        ({"check-file": {"mode": "DENY", "reason": "policy_exception"}}, "FAIL", ""),
        ({"check-file-read": {"mode": "ALLOW", "stub": True}}, "FAIL", ""),
    ],
)
def test_only_a_policys_denial_passes(answers, status, label):
    line = judged("unsupported_access", answers)
    assert (line.status, line.label) == (status, label)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"sanitize": EVENT | {"aohpSanitizedEvent": False}}, "aohpSanitizedEvent = true"),
        ({"sanitize": EVENT | {"original": "12025550100"}}, "only vault tokens"),
        ({"sanitize": EVENT | {"original": "4111111111111111"}}, "only vault tokens"),
        ({"sanitize": EVENT | {"text": TOKEN["text"] + " and more"}}, "a vault token"),
        ({"sanitize": EVENT | {"aohpTaintId_text": TOKEN["aohpTaintId_text"] + "x"}}, "a taint id"),
        ({"sanitize": EVENT | {"notification": None}}, "a vault token"),
        ({"sanitize": EVENT | {"aohpTaintId_text": ""}}, "a taint id"),
        ({"taint sensitive": [OTHER_TAINT]}, "the taint of text with its token and app"),
        ({"taint sensitive": [7]}, "a whole, well-formed answer"),
    ],
)
def test_an_event_needs_tokens_and_their_own_taints(answers, expected):
    line = judged("event_redaction", answers)
    assert (line.status, line.expected) == ("FAIL", expected)


@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        ({"mode": "CONSENT_REQUIRED", "consentId": "x; echo y"}, "a consent id"),
        ({"mode": "CONSENT_REQUIRED", "consentId": f"aohp://consent/{UUID}1; echo y"}, "a consent id"),
        ({"mode": "ALLOW", "consentId": f"aohp://consent/{UUID}1"}, '"CONSENT_REQUIRED"'),
    ],
)
def test_a_sensitive_action_needs_a_well_formed_consent(decision, expected):
    line = judged("sensitive_action", {"share": decision})
    assert (line.status, line.expected) == ("FAIL", expected)


@pytest.mark.parametrize(
    ("case", "mode"), [("ordinary_action", "ALLOW"), ("sensitive_action", "CONSENT_REQUIRED")]
)
def test_the_right_answer_from_a_stub_is_no_pass(case, mode):
    line = judged(case, {"share": {"mode": mode, "stub": True}})
    assert (line.status, line.label) == ("SKIP", "stub")


def test_a_service_that_the_shell_may_not_reach_is_unobserved():
    with served({"extends": "aohp-security/healthy"}) as bench:
        hidden = "cmd: Can't find service: aohp_security_cmd\n"
        bench.add_fault(command="^cmd aohp", kind="error", status=20, stderr=hidden)
        line = bench.check(AohpSecurityCheck, case="ordinary_action")
    assert (line.status, line.cause, line.label) == ("SKIP", "unobservable", "unobserved")


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_failed_query_is_no_denial(how):
    with served({"extends": "aohp-security/healthy"}) as bench:
        bench.break_query("check-file", how)
        line = bench.check(AohpSecurityCheck, case="unsupported_access")
    assert (line.status, line.cause) == ("FAIL", BREAKAGES[how])
