import pytest

from adbgate.model.errors import ActionFailed
from adbgate.spec.kinds.file import FileCheck
from adbgate.spec.kinds.kernel_module import KernelModuleCheck
from adbgate.spec.kinds.layer import LayerCheck
from adbgate.spec.kinds.memory import MemoryCheck
from adbgate.spec.kinds.setting import SettingCheck

USER = {"ro.build.type": "user", "ro.debuggable": "0"}
SECRET = {"/data/secret": {"denied": "stat"}}


@pytest.mark.parametrize("has_looked", [True, False])
@pytest.mark.parametrize(
    ("properties", "advice"),
    [
        ({}, "use adb root"),
        (USER, "use a userdebug build"),
        ({"ro.build.type": "user"}, "use a userdebug build"),
        ({"ro.debuggable": "0"}, "use a userdebug build"),
        (USER | {"ro.debuggable": "1", "ro.force.debuggable": "1"}, "use adb root"),
    ],
)
def test_a_skip_advises_root_only_where_the_build_gives_it(serve, properties, advice, has_looked):
    bench = serve({"properties": properties, "files": SECRET})
    if has_looked:
        bench.open()
        bench.add_fault(command="^getprop$", kind="error", expect="unfired")
    line = bench.check(FileCheck, path="/data/secret")
    assert (line.status, line.message) == ("SKIP", f"may or may not be there: Permission denied; {advice}")


def test_a_user_build_is_told_first_what_takes_no_root(serve):
    line = serve({"properties": USER, "kernel_modules": {"a": "loaded"}}).check(KernelModuleCheck, name="b")
    assert line.message.endswith("with [[kernel_config]], or use a userdebug build")
    assert "root" not in line.message


def test_a_build_that_cannot_be_read_leaves_the_check_a_skip(serve):
    bench = serve({"files": SECRET})
    bench.add_fault(command="^getprop$", kind="error")
    assert bench.check(FileCheck, path="/data/secret").status == "SKIP"


@pytest.mark.parametrize(
    "act", [lambda device: device.remount(), lambda device: device.set_property("persist.sidebar.x", "1")]
)
def test_a_refused_action_does_not_advise_root_on_a_user_build(serve, act):
    bench = serve({"properties": USER})
    bench.open()
    with pytest.raises(ActionFailed, match="userdebug") as refusal:
        act(bench.device())
    assert "root" not in str(refusal.value)


DENIED_DUMP = {"status": 0, "stdout": "Permission Denial: can't dump it\n", "stderr": ""}
DENIED_CALL = {"status": 255, "stderr": "java.lang.SecurityException: no\n"}


@pytest.mark.parametrize(("properties", "advice"), [({}, "use adb root"), (USER, "use a userdebug build")])
@pytest.mark.parametrize(
    ("kind", "table", "command", "refusal"),
    [
        (MemoryCheck, {"process": "logd", "max_pss_mb": 1}, "^dumpsys meminfo", DENIED_DUMP),
        (LayerCheck, {"matches": "Panel"}, "^dumpsys SurfaceFlinger", DENIED_DUMP),
        (SettingCheck, {"namespace": "global", "name": "a", "equals": "1"}, "^settings get", DENIED_CALL),
    ],
)
def test_a_service_that_refuses_the_shell_gets_the_same_advice(
    serve, kind, table, command, refusal, properties, advice
):
    bench = serve({"properties": properties})
    bench.add_fault(command=command, kind="error", **refusal)
    line = bench.check(kind, **table)
    assert (line.status, line.message.rpartition("; ")[2]) == ("SKIP", advice)
