import pytest
from pydantic import ValidationError

from adbgate.model.cause import Cause
from adbgate.model.record import Status
from adbgate.spec.kinds.ui import UiCheck
from support.fakes import BREAKAGES

TITLE = "com.android.sidebar:id/title"


@pytest.mark.parametrize(
    ("profile", "table", "status"),
    [
        ({}, {"id": TITLE}, Status.PASS),
        ({}, {"id": "title", "text": "Sidebar"}, Status.PASS),
        ({}, {"id": "panel", "text": "Sidebar"}, Status.FAIL),
        ({}, {"id": "other:id/title"}, Status.FAIL),
        ({}, {"text": "Side"}, Status.FAIL),
        ({}, {"text": "Side", "absent": True}, Status.PASS),
        ({}, {"text": "Sidebar", "absent": True}, Status.FAIL),
        ({"views": {TITLE: {"text": "<é & '\">\n"}}}, {"text": "<é & '\">\n"}, Status.PASS),
        ({"views": {TITLE: {"bounds": "[0,0][0,0]"}}}, {"id": TITLE}, Status.FAIL),
        ({"displays": [0, 2], "views": {TITLE: {"display": 2}}}, {"id": TITLE}, Status.PASS),
        ({"uiautomator": "active_window_only"}, {"id": TITLE}, Status.PASS),
        ({"uiautomator": "silent_window"}, {"id": TITLE}, Status.PASS),
        ({"uiautomator": "silent_window"}, {"id": "gone"}, Status.SKIP),
        ({"uiautomator": "no_windows"}, {"id": TITLE}, Status.PASS),
        *(
            ({"uiautomator": how}, {"id": "gone", "absent": True}, Status.SKIP)
            for how in ("active_window_only", "no_windows", "silent_window", "never_idle", "null_root")
        ),
    ],
)
def test_verdicts(serve, profile, table, status):
    line = serve(profile).check(UiCheck, **table)
    assert (line.status, len(line.screenshots)) == (status, 1)


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("command", ["^uiautomator", "^cat /data/local"])
def test_a_broken_query_fails_and_still_cleans_up(serve, command, how):
    bench = serve()
    bench.break_query(command, how)
    line = bench.check(UiCheck, id="gone", absent=True)
    assert (line.status, line.cause) == (Status.FAIL, BREAKAGES[how])
    assert not [path for path in bench.fake.files if "adbgate-ui" in path]


def test_a_failed_removal_changes_no_verdict(serve):
    bench = serve()
    bench.break_query("^rm", "error")
    assert bench.check(UiCheck, id=TITLE, within=1).cause is Cause.OK


@pytest.mark.parametrize("table", [{}, {"absent": True}, {"text": ""}, {"id": ""}])
def test_refusals(table):
    with pytest.raises(ValidationError):
        UiCheck.model_validate(table)


def test_another_tool_may_hold_ui_automation(serve):
    bench = serve({"uiautomator": "held"})
    line = bench.check(UiCheck, id="gone", absent=True)
    assert (line.status, "UiAutomation" in line.message, bench.run_faults()) == (Status.SKIP, True, [])
