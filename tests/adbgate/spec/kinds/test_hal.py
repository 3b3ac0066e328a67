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
VOIDED = "getDeviceHalManifest: -22 VINTF parse error: Illformed file: /odm/b.xml: Could not parse"
LOGGED = {"logs": [{"buffer": "main", "tag": "servicemanager", "message": VOIDED}]}
BAD_VERSION = "<manifest><hal><name>a.b</name><version>1</version></hal></manifest>"
MAPPER = '<manifest><hal format="native"><name>mapper</name><fqname>@5.0/x</fqname></hal></manifest>'


def fragment(content, base=DECLARED | REGISTERED, path="/vendor/etc/vintf/manifest/b.xml"):
    return base | {"files": base.get("files", {}) | {path: {"content": content}}}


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
        (DECLARED | REGISTERED | {"unlisted_services": [AIDL]}, {}, "PASS", "registered"),
        (DECLARED | REGISTERED | {"hidden_services": [AIDL]}, {}, "PASS", "registered"),
        (REGISTERED | {"unlisted_services": [AIDL]}, {"absent": True}, "FAIL", "should be absent"),
        (fragment(MAPPER), {"name": "mapper@5.0/x"}, "SKIP", "declared as native"),
        (fragment(MAPPER), {"name": "mapper@5.0/y"}, "FAIL", "not declared"),
        (fragment(MAPPER), {"name": "mapper@5.0", "absent": True}, "FAIL", "should be absent"),
        (fragment(BAD_VERSION), {}, "FAIL", 'b.xml gives a.b the version "1"'),
        (fragment(BAD_VERSION, LAZY), {"lazy": True}, "FAIL", "rejects the whole VINTF manifest"),
        (fragment(BAD_VERSION.replace(">1<", ">1.0<"), LAZY), {"lazy": True}, "FAIL", "a.b no <transport>"),
        (fragment(MAPPER.replace("</name>", "</name><transport>a</transport>")), {}, "FAIL", "a <transport>"),
        (fragment(MAPPER.replace("native", "aidl")), {}, "FAIL", "an <fqname> with a version"),
        (fragment(BAD_VERSION, path="/product/etc/vintf/manifest/b.xml"), {}, "PASS", "registered"),
        (fragment("<manifest>"), {"if_missing": "n/a"}, "FAIL", "b.xml is not well-formed XML"),
        (fragment("<manifest>", path="/vendor/etc/vintf/compatibility_matrix.xml"), {}, "PASS", "registered"),
        (fragment("<manifest>", {}), {}, "FAIL", "b.xml is not well-formed XML"),
        (fragment("<manifest>", {}), {"absent": True}, "SKIP", "may be declared in"),
        (DECLARED | LOGGED, {}, "FAIL", "Illformed file: /odm/b.xml"),
        (LAZY | LOGGED, {"lazy": True}, "FAIL", "Illformed file: /odm/b.xml"),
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


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
@pytest.mark.parametrize("query", ["^service check", "manager", "^stat"])
def test_a_broken_query_does_not_make_a_hal_idle(serve, query, how, cause):
    bench = serve(LAZY)
    bench.break_query(query, how)
    line = bench.check(HalCheck, name=AIDL, lazy=True)
    assert (line.status, line.cause) == ("FAIL", cause)


def test_an_idle_hal_is_neither_started_nor_denied(serve):
    bench = serve(LAZY | {"audit": "denials", "lazy_services": {AIDL: "IPanel"}})
    assert bench.check(HalCheck, name=AIDL, lazy=True).status == "PASS"
    assert (AIDL in bench.fake.services, bench.fake.audit.shell_denials) == (False, [])
