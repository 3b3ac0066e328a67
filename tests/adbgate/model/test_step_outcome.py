"""A launch or a call that failed is no step towards a pass."""

import pytest

from adbgate.model.finding import passed
from adbgate.session.check_run import weigh
from support.fakes import opened_device

NOTES = "org.example.notes", "org.example.notes.Notes#create"
BROKEN = {
    "extends": "appfunctions/healthy",
    "processes": {"sidebard": 611},
    "services": {"sidebar": "android.os.ISidebar"},
    "activities": {"com.android.sidebar/.Forwards": {"focus": "a.b/.Main"}},
    "binder_replies": {"sidebar:1": {"exception": -4, "message": "no"}, "sidebar:2": {"returns": []}},
    "app_functions": {"/".join(NOTES): {"error": "no"}},
}
FAILING = {
    "a.b/.Gone did not launch": lambda device: device.activity("a.b/.Gone"),
    "gave the error null_pointer": lambda device: device.binder_call("sidebar", 1),
    "gave the error not_registered": lambda device: device.binder_call("gone", 1),
    "create gave the error": lambda device: device.app_function(*NOTES).execute({}),
}


@pytest.fixture
def device(serve):
    return opened_device(serve(BROKEN))


def ending(device):
    return weigh(passed("ran"), [device.probe.evidence], at_the_end=True)


@pytest.mark.parametrize("words", FAILING)
def test_a_failed_step_fails_the_test_until_its_result_is_read(device, words):
    outcome = FAILING[words](device)
    assert (ending(device).status, words in ending(device).message) == ("FAIL", True)
    assert not getattr(outcome, "launched", outcome)
    assert ending(device).status == "PASS"


def test_the_result_of_a_step_that_worked_may_be_dropped(device):
    device.activity("com.android.sidebar/.Forwards")
    device.binder_call("sidebar", 2)
    assert ending(device).status == "PASS"


def test_a_call_may_fail_only_inside_the_block_that_expects_a_crash(device):
    device.root()
    with device.expect_crash("sidebard"):
        device.binder_call("sidebar", 1)
        device.shell("kill -ABRT 611")
    assert ending(device).status == "PASS"
    device.binder_call("sidebar", 1)
    assert ending(device).status == "FAIL"
