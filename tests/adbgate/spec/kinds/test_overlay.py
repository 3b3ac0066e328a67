import pytest

from adbgate.android.overlays import Overlay, parse_overlays
from adbgate.model.errors import Garbled, Unobservable
from adbgate.model.record import Status
from adbgate.run.diagnosis import diagnosed
from adbgate.session.query import Answer
from adbgate.spec.kinds.overlay import OverlayCheck
from fakes import BREAKAGES, opened_device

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


def test_the_call_follows_the_current_user(serve):
    device = serve({"current_user": 10, "overlays": {NAME: {"users": [10]}}}).device()
    assert device.overlay(NAME) == Overlay(NAME, 10, "enabled", "android")
    assert not device.overlay(NAME, user=0).installed


@pytest.mark.parametrize(("how", "cause"), BREAKAGES.items())
def test_a_broken_query_fails(serve, how, cause):
    bench = serve()
    bench.break_query("^cmd overlay", how)
    line = bench.check(OverlayCheck, name=NAME, absent=True)
    assert (line.status, line.cause) == (Status.FAIL, cause)


def test_groups_are_read():
    listing = b"android\n[x] a.b\n[ ] com.android.systemui:accent\n\nc.d\n--- e.f\n\n"
    assert parse_overlays(Answer(listing)) == {
        "a.b": ("enabled", "android"),
        "com.android.systemui:accent": ("disabled", "android"),
        "e.f": ("broken", "c.d"),
    }


@pytest.mark.parametrize("listing", [b"android\n[x] a.b\n", b"[x] a.b\n\n", b"android\n[?] a.b\n\n"])
def test_a_cut_or_strange_list_is_garbled(listing):
    with pytest.raises(Garbled):
        parse_overlays(Answer(listing))


def test_a_refusal_names_root():
    with pytest.raises(Unobservable, match="adb root"):
        parse_overlays(Answer(b"", b"java.lang.SecurityException: getAllOverlays\n", 255))


def diagnosis(bench):
    device = opened_device(bench)
    finding = OverlayCheck(name=NAME).check(device)
    return "\n".join(diagnosed(device.probe.as_check(finding, "check", "overlay"), device).diagnosis)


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
