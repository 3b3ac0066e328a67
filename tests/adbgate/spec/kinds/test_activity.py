import pytest
from pydantic import ValidationError

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.spec.kinds.activity import ActivityCheck
from support.fakes import BREAKAGES

PANEL = "com.android.sidebar/.PanelActivity"
FULL = "com.android.sidebar/com.android.sidebar.PanelActivity"


@pytest.fixture(autouse=True)
def no_pause(clock):
    """The waits for the focus cost nothing."""


@pytest.mark.parametrize(
    ("state", "table", "status", "message"),
    [
        ({}, {}, Status.PASS, "launched and has focus"),
        ({}, {"component": FULL}, Status.PASS, "launched and has focus"),
        ({}, {"display": 2}, Status.PASS, "launched and has focus"),
        ({}, {"display": 3}, Status.FAIL, "did not launch: there is no display 3, only 0, 2"),
        ({}, {"component": "a/.$(reboot)'"}, Status.FAIL, "does not exist"),
        ({}, {"component": "a/.B", "absent": True}, Status.PASS, "does not exist, as expected"),
        ({}, {"absent": True}, Status.FAIL, "exists, but should be absent"),
        ({"focus": ""}, {}, Status.FAIL, "launched, but no window has focus"),
        ({"focus": FULL + "2"}, {}, Status.FAIL, f'launched, but "{FULL}2" has focus'),
        ({"focus": "a/a.B"}, {"lands_on": "a/.B"}, Status.PASS, "launched, and a/.B has focus"),
        ({"focus": FULL + " type=1 "}, {}, Status.PASS, "launched and has focus"),
        ({"focus": FULL + " EXITING"}, {}, Status.FAIL, f'launched, but "{FULL} EXITING" has focus'),
        ({"focus": "Splash " + FULL}, {}, Status.FAIL, "launched, but"),
        ({"launch": "slow"}, {}, Status.PASS, "launched and has focus"),
        ({"launch": "slow"}, {"absent": True}, Status.FAIL, "exists, but should be absent"),
        ({"launch": "timeout"}, {}, Status.FAIL, "did not launch: the system gave up waiting"),
        ({"launch": "held_back"}, {}, Status.FAIL, "did not launch: Warning: Activity not started"),
        ({"launch": "not_exported"}, {"absent": True}, Status.SKIP, "may not be started by the shell"),
    ],
)
def test_verdicts(serve, state, table, status, message):
    bench = serve({"displays": [0, 2], "activities": {PANEL: state}})
    line = bench.check(ActivityCheck, **{"component": PANEL, **table})
    assert (line.status, line.message[: len(message)]) == (status, message)


def test_focus_on_another_display_is_not_enough(serve):
    bench = serve({"displays": [0, 2], "focus": {"0": FULL}, "activities": {PANEL: {"focus": ""}}})
    line = bench.check(ActivityCheck, component=PANEL, display=2)
    assert (line.status, len(line.screenshots)) == (Status.FAIL, 1)
    assert bench.fake.commands[-1] == "screencap -p -d 4600000000000000002"


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["am start", "dumpsys window"])
def test_a_broken_query_fails(serve, command, how):
    bench = serve()
    bench.break_query(command, how)
    line = bench.check(ActivityCheck, component=PANEL)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])


def test_a_missing_window_service_is_a_failed_query(serve):
    line = serve({"services": {"window": False}}).check(ActivityCheck, component=PANEL)
    assert line.cause is Cause.QUERY_FAILED


@pytest.mark.parametrize(
    "table", [{"component": "-S/x"}, {"component": "a.b"}, {"display": -1}, {"absent": True, "display": 1}]
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        ActivityCheck.model_validate({"component": PANEL, **table})
