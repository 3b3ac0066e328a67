"""On a board whose clock starts over with each boot, an earlier boot's traces are a doubt, and no failure."""

import pytest

from adbgate.model.record import Status
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.spec.kinds.stability import StabilityCheck

CRASH = {"tag": "system_app_crash", "process": "com.android.sidebar"}
BOOT, EARLIER_BOOT = ({"tag": "SYSTEM_BOOT", "process": "", "at": at} for at in ("now-570", "now-570.002"))
MOVED = CRASH | {"at": "now-570.001"}
NATIVE = {
    "at": "now-100",
    "tag": "libc",
    "priority": "F",
    "message": "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid 7 (hal), pid 7 (hal)",
}


@pytest.mark.parametrize(
    ("entries", "status"),
    [
        ([EARLIER_BOOT, MOVED, BOOT], Status.SKIP),
        ([CRASH | {"at": "now-580"}, EARLIER_BOOT, BOOT], Status.SKIP),
        ([BOOT, CRASH | {"at": "now+86400"}], Status.SKIP),
        ([MOVED, BOOT], Status.FAIL),
        ([EARLIER_BOOT | {"at": "now-700"}, MOVED, BOOT], Status.FAIL),
        ([EARLIER_BOOT, MOVED, BOOT, CRASH | {"at": "now-100"}], Status.FAIL),
        ([EARLIER_BOOT, BOOT], Status.PASS),
    ],
)
def test_an_entry(serve, entries, status):
    bench = serve({"uptime": 600, "dropbox_entries": entries})
    results = bench.judge(crash_buffer_clean), bench.check(StabilityCheck, sources=["dropbox"])
    assert [result.status for result in results] == [status, status]
    assert all(("set the device's clock" in one.message) == (status is Status.SKIP) for one in results)


@pytest.mark.parametrize(
    ("at", "profile", "status"),
    [
        ("now+86400", {}, Status.SKIP),
        ("now-100", {"dropbox_entries": [EARLIER_BOOT, BOOT]}, Status.SKIP),
        ("now-100", {"dropbox_entries": [EARLIER_BOOT, BOOT], "logs": [NATIVE]}, Status.FAIL),
        ("now-100", {"dropbox_entries": [BOOT]}, Status.FAIL),
    ],
)
def test_a_tombstone(serve, at, profile, status):
    bench = serve({"uptime": 600, "tombstones": {"tombstone_00": {"process": "hal", "at": at}}, **profile})
    assert bench.check(StabilityCheck, sources=["tombstones"]).status is status


def test_judging_from_now_is_a_remedy(serve):
    profile = {"uptime": 600, "dropbox_entries": [EARLIER_BOOT, MOVED, BOOT]}
    assert "--since=now" in serve(profile).check(StabilityCheck).message
    bench = serve(profile, since="now")
    assert bench.check(StabilityCheck).status is bench.judge(crash_buffer_clean).status is Status.PASS


def test_setting_the_clock_is_a_remedy(serve, clock):
    tombstones = {"tombstone_00": {"process": "hal", "at": "now+86400"}}
    bench = serve({"uptime": 600, "tombstones": tombstones, "dropbox_entries": [EARLIER_BOOT, MOVED, BOOT]})
    assert bench.check(StabilityCheck).status is Status.SKIP
    clock.skip(10**6)
    bench.fake.btime += 10**6
    assert bench.check(StabilityCheck).status is bench.judge(crash_buffer_clean).status is Status.PASS
