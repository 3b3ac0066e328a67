import pytest

from adbgate.android.hals import parse_lshal
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer

AIDL = "vendor.acme.IPanel/default"
HIDL = "vendor.acme@1.0::IPanel/default"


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


@pytest.mark.parametrize(
    ("before", "inside"),
    [
        ("/*\n * (c) A & B <a@example.org>, not a <manifest>\n */\n", ""),
        ("\ufeff// Licence\n# and more\n<?xml version='1.0'?>", ""),
        ("<!-- /* -->/* a */ <!DOCTYPE manifest>", "<note>A & B &nbsp;</note>"),
    ],
)
def test_what_libvintf_reads_past_is_no_flaw(serve, before, inside):
    files = {FRAGMENT: {"content": f"{before}<manifest>{inside}{ENTRY}</manifest>"}}
    found = serve({"files": files}).device().hal(AIDL)
    assert (found.version, found.voided_by) == ("1", "")


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("<version>5.0</version><interface><instance>x</instance></interface>", "mapper@5.0/x"),
        ("<fqname>@5.0::I/x</fqname>", "mapper@5.0/x"),
        ("<version>5.0</version>", "mapper@5.0"),
    ],
)
def test_each_way_to_declare_a_native_hal(serve, body, name):
    files = {FRAGMENT: manifest(f'<hal format="native"><name>mapper</name>{body}</hal>')}
    found = serve({"files": files}).device().hal(name)
    assert (found.version, found.passthrough) == ("5.0", True)


def test_only_the_table_of_lshal_counts():
    table = f"android.hidl.manager@1.0::IServiceManager/default\n{HIDL}   \n".encode()
    assert HIDL in parse_lshal(Answer(table, b"Warning: Skipping", 200))
    with pytest.raises(Unobservable):
        parse_lshal(Answer(b"", b"Segmentation fault", 139))
    for text in (b"", table[:-1], table.partition(b"\n")[2]):
        with pytest.raises(Garbled):
            parse_lshal(Answer(text))


@pytest.mark.parametrize(
    ("android", "kinds"), [(13, []), (14, ["device"]), (15, ["device", "framework"])], ids=str
)
def test_an_apex_declares_only_what_the_release_reads_from_one(serve, android, kinds):
    def is_declared(kind):
        files = {
            "/apex/apex-info-list.xml": {
                "content": '<list><apex-info moduleName="a" isActive="true"/></list>'
            },
            "/apex/a/etc/vintf/a.xml": manifest(ENTRY, kind),
        }
        return serve({"android": android, "files": files}).device().hal(AIDL).declared

    assert list(filter(is_declared, ["device", "framework"])) == kinds
