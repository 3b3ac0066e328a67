import pytest

from adbgate.android.hals import parse_lshal
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer
from adbgate.spec.kinds.hal import HalCheck
from fakes import BREAKAGES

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
        (LAZY, {}, "PASS", "lazy: idle until a client asks"),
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


def manifest(body, kind="device"):
    return {
        "content": f'<?xml version="1.0"?>\n<!-- a -- b -->\n<manifest type="{kind}">\n{body}\n</manifest>'
    }


ENTRY = (
    '<hal format="aidl"><name>vendor.acme</name>'
    "<interface><name>IPanel</name><instance>default</instance></interface></hal>"
)
REMOVAL = '<hal format="aidl" override="true"><name>vendor.acme</name></hal>'
FRAGMENT = "/vendor/etc/vintf/manifest/panel.xml"


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({FRAGMENT: manifest(ENTRY)}, "1"),
        ({FRAGMENT: manifest(f"<!-- {ENTRY} -->")}, None),
        ({FRAGMENT: manifest(ENTRY), "/odm/etc/vintf/manifest.xml": manifest(REMOVAL)}, None),
        ({"/vendor/etc/vintf/manifest_other.xml": manifest(ENTRY)}, None),
        ({"/vendor/etc/vintf/manifest_big.xml": manifest(ENTRY)}, "1"),
        ({"/apex/my.apex/etc/vintf/a.xml": manifest(ENTRY)}, None),
        ({"/product/etc/vintf/manifest/a.xml": manifest(ENTRY, "framework")}, "1"),
        ({"/product/etc/vintf/manifest/a.xml": manifest(ENTRY.replace("<hal", '<hal max-level="7"'))}, None),
    ],
)
def test_only_what_libvintf_would_read_is_declared(serve, files, version):
    bench = serve({"files": files, "properties": {"ro.boot.product.vendor.sku": "big"}})
    if "/vendor/etc/vintf/manifest_big.xml" not in files:
        del bench.fake.properties["ro.boot.product.vendor.sku"]
    assert bench.device().hal(AIDL).version == version


def test_lshal_is_not_run_where_it_would_crash(serve):
    bench = serve({"hals": {HIDL: {}}, "hidl_services": [HIDL], "vendor_matrix": False})
    assert bench.check(HalCheck, name=HIDL).status == "SKIP"
    assert not any(command.startswith("lshal") for command in bench.fake.commands)


def test_only_the_table_of_lshal_counts():
    table = f"android.hidl.manager@1.0::IServiceManager/default\n{HIDL}   \n".encode()
    assert HIDL in parse_lshal(Answer(table, b"Warning: Skipping", 200))
    with pytest.raises(Unobservable):
        parse_lshal(Answer(b"", b"Segmentation fault", 139))
    for text in (b"", table[:-1], table.partition(b"\n")[2]):
        with pytest.raises(Garbled):
            parse_lshal(Answer(text))


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^grep", how)
    line = bench.check(HalCheck, name=AIDL, absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)
