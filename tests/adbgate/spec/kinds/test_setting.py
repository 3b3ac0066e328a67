import pytest
from pydantic import ValidationError

from adbgate.model.record import Status
from adbgate.spec.kinds.setting import SettingCheck
from support.fakes import BREAKAGES

PANEL = {"namespace": "secure", "name": "panel"}
STORED = {"secure": {"panel": "1", "empty": "", "$(reboot)a'b": "x\ny"}, "10.secure.panel": "2"}
PROFILE = {"users": [0, 10], "settings": STORED}


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({"equals": "1"}, Status.PASS, '= "1"'),
        ({"equals": "1", "user": 10}, Status.FAIL, '= "2", expected "1"'),
        ({"name": "empty", "equals": ""}, Status.PASS, '= ""'),
        ({"name": "$(reboot)a'b", "equals": "x\ny"}, Status.PASS, '= "x\ny"'),
        ({"name": "other", "matches": "null"}, Status.FAIL, "not set"),
        ({"name": "other", "absent": True, "user": 10}, Status.PASS, "not set, as expected"),
        ({"absent": True}, Status.FAIL, '= "1", but should be absent'),
        ({"absent": True, "user": 11}, Status.FAIL, "query failed: exit status 255: Invalid user: 11"),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve(PROFILE).check(SettingCheck, **PANEL | table)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_is_not_absence(serve, how, cause):
    bench = serve()
    bench.break_query("^settings", how)
    line = bench.check(SettingCheck, **PANEL, absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


def test_a_denial_is_a_skip(serve):
    bench = serve()
    bench.add_fault(command="^settings", kind="error", status=255, stderr="java.lang.SecurityException: no\n")
    line = bench.check(SettingCheck, **PANEL, absent=True)
    assert (line.status, line.message) == (Status.SKIP, 'may not be read by the shell: "no"; use adb root')


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ({}, "exactly one"),
        ({"equals": "null"}, "prints null"),
        ({"equals": "1", "namespace": "config"}, "'system', 'secure' or 'global'"),
        ({"equals": "1", "namespace": "global", "user": 0}, "every user"),
        ({"equals": "1", "name": "--user"}, "not a name"),
    ],
)
def test_refusals(table, why):
    with pytest.raises(ValidationError, match=why):
        SettingCheck.model_validate(PANEL | table)
