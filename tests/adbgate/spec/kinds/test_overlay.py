import pytest

from adbgate.model.record import Status
from adbgate.spec.kinds.overlay import OverlayCheck
from support.fakes import BREAKAGES

NAME = "com.example.skin"
BROKEN = "is installed for user 0, but cannot be applied to android"


@pytest.mark.parametrize(
    ("overlay", "table", "status", "message"),
    [
        ({}, {"target": "android"}, "PASS", "enabled for user 0, on android"),
        ({}, {"target": "a.b"}, "FAIL", 'has target "android", expected "a.b"'),
        ({}, {"enabled": False}, "FAIL", "is enabled for user 0, expected disabled"),
        ({"state": "disabled"}, {}, "FAIL", "is disabled for user 0, expected enabled"),
        ({"state": "disabled"}, {"enabled": False}, "PASS", "disabled for user 0, on android"),
        ({"state": "no_idmap"}, {}, "FAIL", BROKEN),
        ({"state": "no_idmap"}, {"enabled": False}, "FAIL", BROKEN),
        ({"state": "no_idmap"}, {"absent": True}, "FAIL", "installed for user 0, but should be absent"),
        ({"users": [10]}, {}, "FAIL", "not installed for user 0"),
        ({"users": [10]}, {"absent": True}, "PASS", "not installed for user 0, as expected"),
        ({"users": [10]}, {"user": 10}, "PASS", "enabled for user 10, on android"),
    ],
)
def test_verdicts(serve, overlay, table, status, message):
    line = serve({"users": [0, 10], "overlays": {NAME: overlay}}).check(OverlayCheck, name=NAME, **table)
    assert (line.status, line.message) == (status, message)


def test_an_unknown_user_proves_no_absence(serve):
    assert serve().check(OverlayCheck, name=NAME, user=7, absent=True).status is Status.SKIP


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^cmd overlay", how)
    line = bench.check(OverlayCheck, name=NAME, absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


def diagnosis(bench):
    bench.open()
    return "\n".join(bench.check(OverlayCheck, name=NAME).diagnosis)


def test_a_refusal_by_idmap_is_explained_with_its_own_log_lines(serve):
    logs = [
        {"buffer": "system", "tag": "OverlayManager", "priority": "W", "pid": pid, "message": message}
        for pid, name in enumerate((NAME, "com.example.other"), 7)
        for message in [
            f"failed to generate idmap for /system/framework/framework-res.apk and /vendor/overlay/{name}.apk"
            "\nandroid.os.ServiceSpecificException: no resources were overlaid\n\tat android.os.Parcel.read"
        ]
    ]
    said = diagnosis(serve({"overlays": {NAME: {"state": "no_idmap"}}, "logs": logs}))
    assert "idmap refused it (STATE_NO_IDMAP)" in said
    assert said.endswith("says: android.os.ServiceSpecificException: no resources were overlaid")
    assert "other" not in said


@pytest.mark.parametrize(
    ("profile", "said"),
    [
        ({"overlays": {NAME: {"state": "no_idmap"}}}, "idmap refused it"),
        ({"overlays": {NAME: {"state": "missing_target", "target": "a.b"}}}, "target a.b is not installed"),
        ({"packages": {NAME: {}}}, "is installed, but is no overlay"),
        ({"overlays": {f"{NAME}s": {}}}, f"the nearest names on the device: {NAME}s"),
    ],
)
def test_other_diagnoses(serve, profile, said):
    assert said in diagnosis(serve(profile))
