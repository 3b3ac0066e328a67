import pytest

from adbgate.model.record import Status
from adbgate.spec.kinds.instrumentation import InstrumentationCheck
from adbgate.spec.kinds.package import PackageCheck
from adbgate.spec.kinds.process import ProcessCheck
from support.fakes import BREAKAGES

APP, TESTS = "com.example.late", "com.android.sidebar.tests"
APPS = {"apps": {APP: {}, "com.example.early": {"direct_boot": True}}}
LOCKED = {**APPS, "pin": "not_typed"}
ASKED = ["^am get-current-user", "^am get-started-user-state"]


@pytest.mark.parametrize("profile", [{}, {"extends": "headless-user"}])
@pytest.mark.parametrize(
    ("kind", "table", "once_unlocked"),
    [
        (ProcessCheck, {"name": APP}, Status.PASS),
        (ProcessCheck, {"name": APP, "absent": True}, Status.FAIL),
        (ProcessCheck, {"name": f"{APP}:remote"}, Status.FAIL),
        (ProcessCheck, {"name": f"{APP}:remote", "absent": True}, Status.PASS),
        (ProcessCheck, {"name": APP, "if_missing": "n/a"}, Status.PASS),
        (InstrumentationCheck, {"component": TESTS}, Status.PASS),
        (InstrumentationCheck, {"component": "com.example.none"}, Status.FAIL),
    ],
)
@pytest.mark.exhaustive
def test_an_app_is_judged_only_once_its_user_is_unlocked(serve, profile, kind, table, once_unlocked):
    bench = serve(LOCKED | profile)
    line = bench.check(kind, **table)
    assert line.status is Status.SKIP
    assert f"user {bench.fake.profile.current_user} is not unlocked yet (RUNNING_LOCKED)" in line.message
    bench.fake.startup.type_pin()
    assert bench.check(kind, **table).status is once_unlocked


@pytest.mark.parametrize(
    ("kind", "table", "status"),
    [
        (ProcessCheck, {"name": "com.example.early"}, Status.PASS),
        (ProcessCheck, {"name": "sidebard"}, Status.FAIL),
        (ProcessCheck, {"name": "sidebard", "absent": True}, Status.PASS),
        (PackageCheck, {"name": "com.android.sidebar"}, Status.PASS),
        (PackageCheck, {"name": "com.android.sidebar", "absent": True}, Status.FAIL),
    ],
)
def test_what_the_lock_does_not_hide_is_judged_without_asking_for_it(serve, kind, table, status):
    bench = serve(LOCKED)
    assert bench.check(kind, **table).status is status
    assert not any("user-state" in command for command in bench.fake.commands)


@pytest.mark.parametrize(("outcome", "status"), [("passed", Status.PASS), ("failed", Status.FAIL)])
def test_tests_that_run_before_the_unlock_are_judged(serve, outcome, status):
    bench = serve(LOCKED | {"instrumentations": {"early": {outcome: ["A#b"], "direct_boot": True}}})
    assert bench.check(InstrumentationCheck, component="early").status is status


def test_a_user_who_is_not_started_is_named_with_the_remedy(serve):
    line = serve().check(InstrumentationCheck, component="com.example.none", user=11)
    assert line.status is Status.SKIP
    assert "am start-user -w 11" in line.message


def test_an_app_that_starts_between_two_questions_is_not_absent(serve):
    late = {"command": f"^pidof {APP}", "kind": "error", "stderr": "", "times": 1}
    bench = serve({"processes": {APP: {"pid": 900, "comm": "main"}}, "faults": [late]})
    assert bench.check(ProcessCheck, name=APP, absent=True).status is Status.FAIL


@pytest.mark.exhaustive
@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("query", ASKED)
def test_without_the_users_state_no_app_is_absent(serve, query, how):
    bench = serve()
    bench.break_query(query, how)
    assert bench.check(ProcessCheck, name=APP, absent=True).status is Status.SKIP
    assert bench.check(ProcessCheck, name=APP).status is Status.FAIL


def test_a_device_without_java_has_no_user_to_wait_for(serve):
    bench = serve({"commands": [{"matches": "^am ", "status": 127}]})
    assert bench.check(ProcessCheck, name="media.codec", absent=True).status is Status.PASS
