import pytest

from adbgate.monitors.boot import boot_completed
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.monitors.restarts import system_server_stable
from adbgate.spec.kinds.service import ServiceCheck

LOOP = (
    "*** FATAL EXCEPTION IN SYSTEM PROCESS: main\njava.lang.IllegalStateException: Signature|privileged "
    "permissions not in privapp-permissions allowlist: {org.a (/system/priv-app/A): android.permission.X, "
    "org.b: android.permission.Y}\n\tat com.android.server.Pm.ready(Pm.java:1)"
)
DENIAL = (
    "avc:  denied  { add } for pid=1423 uid=1000 name=sidebar scontext=u:r:system_server:s0 "
    "tcontext=u:object_r:default_android_service:s0 tclass=service_manager permissive=0"
)


def test_a_boot_loop_gives_its_permissions_first_crash_and_restart_count(serve):
    properties = {"sys.boot_completed": False, "sys.system_server.start_count": "7"}
    bench = serve({"properties": properties, "logs": [{"message": "FATAL EXCEPTION: a"}, {"message": LOOP}]})
    lines = bench.judge(boot_completed, shared=False).diagnosis
    assert lines[:2] == [
        "org.a asks for the privileged permission android.permission.X: allow it in a privapp-permissions "
        "file on the partition of /system/priv-app/A",
        "org.b asks for the privileged permission android.permission.Y: allow it in a "
        "privapp-permissions file",
    ]
    assert lines[2].startswith("the first fatal crash: system_server: java.lang.IllegalStateException")
    assert lines[3:] == ["system_server has started 7 times in this boot"]


def test_a_missing_service_gives_the_denial_the_crash_and_the_nearest_name(serve):
    logs = [
        {"buffer": "main", "tag": "SELinux", "message": DENIAL},
        {"message": "FATAL EXCEPTION: main\nProcess: a, PID: 1\nOops\n\tat x.SidebarService.start(S.java:1)"},
        {"message": "FATAL EXCEPTION: main\nProcess: b, PID: 2\nUnrelated"},
    ]
    bench = serve({"services": {"sidebar": False, "side_bar": ""}, "logs": logs})
    result = bench.check(ServiceCheck, name="sidebar")
    label, denial, *rest = result.diagnosis
    assert result.incidents == [denial, rest[0]]
    assert label == "sidebar has no entry in service_contexts, so it may not register"
    assert denial.startswith("a denial mentions it: ")
    assert "default_android_service" in denial
    assert rest == ["a crash mentions it: a: Oops", "the nearest names on the device: side_bar"]


def test_a_diagnosis_that_fails_changes_nothing(serve):
    bench = serve()
    bench.break_query("^logcat", "error")
    assert bench.check(ServiceCheck, name="gone", if_missing="skip").status == "SKIP"
    assert {command.counts for command in bench.record().commands if command.error} == {False}


@pytest.mark.parametrize(
    ("check", "profile"),
    [
        (crash_buffer_clean, {}),
        (system_server_stable, {"processes": {"system_server": False}}),
        (system_server_stable, {"properties": {"sys.system_server.start_count": "7"}}),
    ],
)
def test_whichever_check_meets_a_boot_loop_names_the_permission(serve, check, profile):
    bench = serve(profile | {"logs": [{"message": LOOP}]})
    lines = bench.judge(check, shared=False).diagnosis
    assert lines[0].startswith("org.a asks for the privileged permission")
