import pytest

from adbgate.spec.kinds.kernel_module import KernelModuleCheck
from support.fakes import BREAKAGES

MODULES = {"a-b": "loaded", "loop": "built_in", "slow": "loading", "idle": "not_loaded"}


@pytest.mark.parametrize(
    ("table", "status", "words"),
    [
        ({"name": "a-b"}, "PASS", "loaded"),
        ({"name": "a_b", "built_in": True}, "FAIL", "is loaded, expected built in"),
        ({"name": "loop"}, "PASS", "built in"),
        ({"name": "loop", "built_in": False}, "FAIL", "is built in, expected loaded"),
        ({"name": "loop", "absent": True}, "FAIL", "should be absent"),
        ({"name": "slow"}, "FAIL", "is loading"),
        ({"name": "idle"}, "FAIL", "not loaded"),
        ({"name": "idle", "absent": True}, "PASS", "as expected"),
        ({"name": "other"}, "SKIP", "may be built in"),
        ({"name": "other", "absent": True}, "SKIP", "may be built in"),
        ({"name": "other", "absent": True, "built_in": False}, "PASS", "as expected"),
    ],
)
def test_verdicts(serve, table, status, words):
    bench = serve({"kernel_modules": MODULES})
    bench.fake.root = True
    line = bench.check(KernelModuleCheck, **table)
    assert (line.status, words in line.message) == (status, True), line


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("/proc/modules", how)
    line = bench.check(KernelModuleCheck, name="a", built_in=False, absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)


FILE = "/vendor/lib/modules/qca_cld3_wlan.ko"
BUILT_IN = pytest.mark.parametrize("table", [{}, {"built_in": False}])


def renamed(*loaded, file=None, listing=None):
    """Gives a profile whose qca_cld3_wlan.ko calls itself wlan."""
    return {
        "kernel_modules": dict.fromkeys(loaded, "loaded"),
        "files": {
            "/vendor/lib/modules/modules.dep": {"content": "cfg80211.ko:\nqca_cld3_wlan.ko: cfg80211.ko\n"}
            | (listing or {}),
            FILE: {"content": "ELF\0bad name=%s\0name=wlan\0"} | (file or {}),
        },
    }


@BUILT_IN
@pytest.mark.parametrize("absent", [True, False])
def test_a_file_that_is_loaded_under_another_name_gives_that_name(serve, table, absent):
    line = serve(renamed("wlan")).check(KernelModuleCheck, name="qca_cld3_wlan", absent=absent, **table)
    assert (line.status, line.message.endswith("lists it as wlan; use that name")) == ("SKIP", True)


@BUILT_IN
@pytest.mark.parametrize(("audit", "root"), [("denials", True), ("quiet", False)])
def test_whoever_may_read_the_file_finds_a_name_that_is_nothing_like_it(serve, table, audit, root):
    bench = serve(renamed("radio", file={"content": "name=radio\0"}) | {"audit": audit})
    bench.fake.root = root
    assert bench.check(KernelModuleCheck, name="qca_cld3_wlan", absent=True, **table).status == "SKIP"


@BUILT_IN
@pytest.mark.parametrize("file", [{}, {"denied": "read"}, {"content": "ELF"}])
def test_a_renamed_file_that_is_not_loaded_is_absent(serve, table, file):
    bench = serve(renamed("cfg80211", file=file))
    assert bench.check(KernelModuleCheck, name="qca_cld3_wlan", absent=True, **table).status == "PASS"


@BUILT_IN
@pytest.mark.parametrize(
    "hidden", [{"file": {"denied": "read"}}, {"file": {"content": "ELF"}}, {"listing": {"denied": "read"}}]
)
def test_a_name_that_cannot_be_read_proves_no_absence(serve, table, hidden):
    line = serve(renamed("wlan", **hidden)).check(
        KernelModuleCheck, name="qca_cld3_wlan", absent=True, **table
    )
    assert (line.status, "use adb root" in line.message) == ("SKIP", True)


def test_the_shell_opens_no_vendor_file_for_a_name_that_is_like_no_other(serve):
    bench = serve(renamed("wlan") | {"audit": "denials"})
    line = bench.check(KernelModuleCheck, name="panel", built_in=False, absent=True)
    assert (line.status, "loaded under another name" in line.notes[0]) == ("PASS", True)
    assert [command for command in bench.fake.commands if "/lib/modules" in command] == []


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_modinfo_fails(serve, how, cause):
    bench = serve(renamed("cfg80211"))
    bench.break_query("^modinfo", how)
    line = bench.check(KernelModuleCheck, name="qca_cld3_wlan", absent=True)
    assert (line.status, line.cause) == ("FAIL", cause)
