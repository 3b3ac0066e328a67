import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.run.common_causes import with_common_causes
from support import records


def roots(**changes):
    record = records.passing()
    for result in record.checks:
        if result.id in changes:
            vars(result).update(status=Status.FAIL, **changes[result.id])
    return {result.id: result.same_cause_as for result in with_common_causes(record) if result.same_cause_as}


@pytest.mark.parametrize(
    ("baseline", "cause", "is_down"),
    [
        ("boot", Cause.MISMATCH, True),
        ("system_server", Cause.MISSING, True),
        ("system_server", Cause.CRASHED, False),
        ("crashes", Cause.CRASHED, False),
    ],
)
def test_what_is_missing_follows_from_a_system_that_is_down_whatever_its_subject(baseline, cause, is_down):
    found = roots(**{baseline: {"cause": cause, "subject": "any"}}, service={"cause": Cause.MISSING})
    assert found == ({"service": baseline} if is_down else {})


def test_failures_share_a_cause_by_their_incident_and_not_by_the_words_of_a_diagnosis():
    worded = {"cause": Cause.MISSING, "diagnosis": ["a crash mentions it: boom"]}
    assert roots(service=worded, package=worded) == {}
    typed = worded | {"incidents": ["boom"]}
    assert roots(service=typed, package=typed) == {"package": "service"}
