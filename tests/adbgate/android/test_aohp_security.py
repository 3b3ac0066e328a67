import pytest

from adbgate.android.aohp_security import Taint, parse_decision, parse_event, parse_taints
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer

DEEP = Answer(b"[" * 100_000)


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (parse_decision, DEEP),
        (parse_decision, Answer(b"{}")),
        (parse_decision, Answer(b'{"mode": "ALLOW", "reason": []}')),
        (parse_decision, Answer(b'{"mode": "ALLOW", "consentId": 1}')),
        (parse_decision, Answer(b'{"mode": "ALLOW", "stub": 0}')),
        (parse_event, Answer(b"[]")),
        (parse_taints, Answer(b"{}")),
    ],
)
def test_a_nearly_right_answer_is_garbled(parse, answer):
    with pytest.raises(Garbled):
        parse(answer)


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        (b'"stub": true', '"ALLOW"'),
        (b'"reason": "not_implemented"', '"ALLOW" for the reason "not_implemented"'),
    ],
)
def test_either_sign_marks_a_stub(rest, said):
    decision = parse_decision(Answer(b'{"mode": "ALLOW", %s}' % rest))
    assert (decision.stub, str(decision)) == (True, said)


def test_each_taint_is_listed():
    answer = Answer(b'[{"taintId": "1", "vaultToken": "t", "sourceApp": "a"}]')
    assert parse_taints(answer) == [Taint("1", "t", "a")]
