import pytest
from pydantic import ValidationError

from adbgate.android.init_services import init_service
from adbgate.model.record import Status
from adbgate.spec.kinds.init_service import InitServiceCheck
from adbgate.spec.kinds.property import PropertyCheck
from support.fakes import BREAKAGES

PASS, FAIL, SKIP = Status.PASS, Status.FAIL, Status.SKIP
DEVICE = {
    "properties": {
        "init.svc_debug_pid.logd": "212",
        "init.svc.once": "stopped",
        "init.svc.loop": "restarting",
        "init.svc.surfaceflinger": "running",
        "init.svc.vendor.shown": "running",
    }
}


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ({"name": "logd"}, PASS, "running"),
        ({"name": "vendor.shown"}, PASS, "running"),
        ({"name": "once", "state": "stopped"}, PASS, "stopped"),
        ({"name": "once", "absent": True}, FAIL, "stopped, but should be absent"),
        ({"name": "loop"}, FAIL, 'has state "restarting", expected "running"'),
        ({"name": "nope", "state": "stopped"}, FAIL, "not defined or never started"),
        ({"name": "nope", "absent": True}, PASS, "not defined or never started, as expected"),
        ({"name": "logd", "user": "system", "domain": "logd"}, PASS, "running as system in logd"),
        ({"name": "logd", "domain": "init"}, FAIL, 'has domain "logd", expected "init"'),
    ],
)
def test_verdicts(serve, table, status, message):
    line = serve(DEVICE).check(InitServiceCheck, **table)
    assert (line.status, line.message) == (status, message)


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ({"name": "vendor.hal", "absent": True}, "hidden from the shell"),
        ({"name": "surfaceflinger", "user": "system"}, "shows no pid"),
    ],
)
def test_a_property_that_may_be_hidden_is_skip(serve, table, why):
    line = serve(DEVICE).check(InitServiceCheck, **table)
    assert (line.status, why in line.message) == (SKIP, True)


def test_a_state_is_hidden_by_its_label_and_not_by_its_name(serve):
    bench = serve(DEVICE | {"hidden_properties": ["init.svc.loop"]})
    assert bench.check(InitServiceCheck, name="loop", absent=True).status is SKIP
    assert bench.check(InitServiceCheck, name="vendor.hal", absent=True).status is PASS
    bench.fake.root = True
    assert bench.check(InitServiceCheck, name="loop", absent=True).status is FAIL


@pytest.mark.parametrize(("permissive", "status"), [([], PASS), (["logd"], FAIL)])
def test_enforcing(serve, permissive, status):
    bench = serve(DEVICE | {"permissive_domains": permissive})
    assert bench.check(InitServiceCheck, name="logd", enforcing=True).status is status
    assert init_service(bench.probe(), "logd").enforcing is (status is PASS)


def test_the_python_call(serve):
    probe = serve(DEVICE).probe()
    logd, once = init_service(probe, "logd"), init_service(probe, "once")
    assert (logd.running, logd.process.pids, logd.user, logd.domain) == (True, (212,), "system", "logd")
    assert (once.running, once.state, once.user) == (False, "stopped", None)
    assert init_service(probe, "nope").state is None
    with pytest.raises(ValueError, match="not the name"):
        init_service(probe, "")


@pytest.mark.parametrize("table", [{"absent": True}, {"if_missing": "n/a"}])
@pytest.mark.parametrize(
    ("script", "why"),
    [
        ({"content": "service debugd /vendor/bin/debugd\n    disabled\n"}, "an init script defines it"),
        ({"denied": "read"}, "may not read /vendor/etc/init/a.rc"),
    ],
)
def test_a_service_that_only_waits_to_be_started_is_not_absent(serve, table, script, why):
    bench = serve({"files": {"/vendor/etc/init/a.rc": script}})
    line = bench.check(InitServiceCheck, name="debugd", **table)
    assert (line.status, why in line.message) == (SKIP, True)
    assert bench.check(PropertyCheck, name="init.svc.debugd", absent=True).status is PASS


@pytest.mark.parametrize(
    ("profile", "status", "why"),
    [
        ({}, SKIP, "an init script defines it"),
        ({"apex_list_needs_root": True}, SKIP, "may not read /apex/apex-info-list.xml; use adb root"),
        ({"apexes": {"com.example.lamp": {"active": False}}}, PASS, "as expected"),
    ],
)
def test_an_active_apex_may_define_the_service(serve, profile, status, why):
    script = {"content": "service lampd /apex/com.example.lamp/bin/lampd\n    disabled\n"}
    apex = {"apexes": {"com.example.lamp": {}}, "files": {"/apex/com.example.lamp/etc/init.33rc": script}}
    line = serve(apex | profile).check(InitServiceCheck, name="lampd", absent=True)
    assert (line.status, why in line.message) == (status, True)


def test_a_device_without_a_list_of_apexes_has_only_its_partitions_scripts(serve):
    bench = serve()
    missing = "cat: /apex/apex-info-list.xml: No such file or directory\n"
    bench.add_fault(command="^cat /apex/", kind="error", stderr=missing)
    assert bench.check(InitServiceCheck, name="lampd", absent=True).status is PASS


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("query", ["getprop", "^grep", "^cat /apex/"])
def test_a_broken_query_is_not_absence(serve, query, how):
    bench = serve()
    bench.break_query(query, how)
    line = bench.check(InitServiceCheck, name="nope", absent=True)
    assert (line.status, line.cause) == (FAIL, BREAKAGES[how])


@pytest.mark.parametrize(
    "table",
    [{"name": "a b"}, {"state": "up"}, {"state": "stopped", "user": 0}, {"state": "stopped", "absent": True}],
)
def test_refusals(table):
    with pytest.raises(ValidationError):
        InitServiceCheck.model_validate({"name": "logd"} | table)
