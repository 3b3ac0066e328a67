from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adbgate.android.settings import parse_stored, parse_stored_names
from adbgate.model.errors import Garbled, Unobservable
from adbgate.model.record import Status
from adbgate.session.query import Answer
from adbgate.spec.kinds.setting import SettingCheck
from fakes import BREAKAGES, device_on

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
    assert (line.status, line.message) == (Status.SKIP, 'may not be read by the shell: "no"')


@pytest.mark.parametrize("answer", [Answer(b""), Answer(b"nul"), Answer(b"null\n", b"Failure calling\n")])
def test_status_0_is_not_enough(answer):
    with pytest.raises(Garbled):
        parse_stored(answer)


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


def test_the_observer_follows_the_current_user_and_finds_the_right_namespace(serve):
    probe = serve(PROFILE | {"current_user": 10}).probe()
    assert (device_on(probe).setting("secure", "panel"), device_on(probe).setting("secure", "panel", 0)) == (
        "2",
        "1",
    )
    assert device_on(probe).setting("global", "panel") is None
    assert list(probe.evidence.likely_causes[0](probe)) == ["panel is set in the secure namespace"]
    for namespace, name in (("secure", "--user"), ("config", "panel")):
        with pytest.raises(ValueError, match="not "):
            device_on(probe).setting(namespace, name)


@given(st.text("nul =x\n").filter(lambda text: text != "null"))
def test_a_value_is_read_back(value):
    assert parse_stored(Answer(f"{value}\n".encode())) == value


@given(st.builds(Answer, st.binary(), st.binary(), st.sampled_from([0, 255])))
def test_any_answer_is_a_value_or_garbled(answer):
    parse_stored_names(answer)
    with suppress(Garbled, Unobservable):
        parse_stored(answer)
