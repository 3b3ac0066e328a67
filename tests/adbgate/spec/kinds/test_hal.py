import pytest

from adbgate import Unobservable
from adbgate.spec.kinds.hal import HalCheck
from support.fakes import BREAKAGES

AIDL = "vendor.acme.IPanel/default"
HIDL = "vendor.acme@1.0::IPanel/default"
NEWER = HIDL.replace("1.0", "1.1")
DECLARED = {"hals": {AIDL: {"version": "2"}}}
REGISTERED = {"services": {AIDL: ""}}
PROGRAM = "/vendor/bin/hw/panel"


def scripted(*options, installed=True):
    lines = [f"service panel {PROGRAM}", f"interface aidl {AIDL}", *options]
    files = {"/vendor/etc/init/panel.rc": {"content": "\n    ".join(lines)}}
    return DECLARED | {"files": files | ({PROGRAM: {"denied": "stat"}} if installed else {})}


LAZY = scripted("oneshot", "disabled")
UNLINKED = {
    "logs": [{"buffer": "main", "message": f'CANNOT LINK EXECUTABLE "{PROGRAM}": empty/missing DT_HASH'}]
}
HIDDEN = {"files": {"/vendor/etc/vintf/manifest/a.xml": {"denied": "read"}}}


@pytest.mark.parametrize(
    ("profile", "table", "status", "words"),
    [
        (DECLARED | REGISTERED, {"version": 2}, "PASS", "declared with version 2 and registered"),
        (DECLARED | REGISTERED, {"version": 3}, "FAIL", "is declared with version 2, expected 3"),
        (DECLARED, {}, "FAIL", "declared in the VINTF manifest, but not registered"),
        (REGISTERED, {}, "FAIL", "registered, but not declared"),
        ({}, {}, "FAIL", "not declared in the VINTF manifest, and not registered"),
        ({}, {"absent": True}, "PASS", "as expected"),
        (DECLARED, {"absent": True}, "FAIL", "should be absent"),
        (REGISTERED, {"absent": True}, "FAIL", "should be absent"),
        (HIDDEN, {"absent": True}, "SKIP", "use adb root"),
        (LAZY, {}, "SKIP", "or set lazy = true"),
        (LAZY, {"lazy": True}, "PASS", "lazy: idle until a client asks"),
        (LAZY | REGISTERED, {}, "PASS", "declared and registered"),
        (LAZY | REGISTERED, {"lazy": True}, "PASS", "declared and registered"),
        (scripted(), {"lazy": True}, "FAIL", "not registered"),
        (LAZY | UNLINKED, {"lazy": True}, "FAIL", "cannot be linked"),
        (scripted(), {}, "FAIL", "not registered"),
        (scripted("disabled"), {}, "FAIL", "not registered"),
        (scripted("oneshot", "disabled", installed=False), {}, "FAIL", "is not installed"),
        (LAZY | {"processes": {"panel": 70}}, {}, "FAIL", "panel is running, but has not registered it"),
        (LAZY | UNLINKED, {}, "FAIL", "cannot be linked: empty/missing DT_HASH"),
        ({"hals": {NEWER: {}}, "hidl_services": [NEWER]}, {"name": HIDL, "version": "1.1"}, "PASS", "1.1"),
        (
            {"hals": {NEWER: {}}, "hidl_services": [HIDL]},
            {"name": HIDL, "version": "1.1"},
            "FAIL",
            "that version",
        ),
        ({"hals": {HIDL: {}}, "hidl_services": [HIDL]}, {"name": NEWER}, "FAIL", "not declared"),
        ({"hals": {HIDL: {}}}, {"name": HIDL}, "FAIL", "hwservicemanager is not running"),
        ({"hals": {HIDL: {"passthrough": True}}}, {"name": HIDL}, "SKIP", "never registers"),
    ],
)
def test_verdicts(serve, profile, table, status, words):
    line = serve(profile).check(HalCheck, **{"name": AIDL} | table)
    assert (line.status, words in "\n".join([line.message, *line.diagnosis])) == (status, True), line


@pytest.mark.parametrize(
    ("profile", "name", "remedy"),
    [(LAZY, AIDL, "lazy"), ({"hals": {HIDL: {"passthrough": True}}}, HIDL, "passthrough")],
)
def test_a_hal_that_need_not_register_is_neither_true_nor_false(serve, profile, name, remedy):
    device = serve(profile).device()
    found = device.hal(name)
    assert (getattr(found, remedy), device.probe.evidence.unobservable) == (True, [])
    with pytest.raises(Unobservable, match=rf"test \.{remedy}"):
        bool(found)
    assert device.probe.evidence.unobservable


def test_lshal_is_not_run_where_it_would_crash(serve):
    bench = serve({"hals": {HIDL: {}}, "hidl_services": [HIDL], "vendor_matrix": False})
    assert bench.check(HalCheck, name=HIDL).status == "SKIP"
    assert not any(command.startswith("lshal") for command in bench.fake.commands)


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^grep", how)
    line = bench.check(HalCheck, name=AIDL, absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)
