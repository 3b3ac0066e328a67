"""A profile names its release, and the tools answer in that release's form."""

import pytest

from adbgate_fake import FakeServer, ProfileError, load_profile, profile_from
from adbgate_fake.releases import Release


@pytest.mark.parametrize(
    ("android", "release", "sdk"),
    [
        (12, Release(12), "31"),
        ("12L", Release(12, 2), "32"),
        ("13", Release(13), "33"),
        ("14 QPR3", Release(14, 3), "34"),
        ("14-qpr3", Release(14, 3), "34"),
        (17, Release(17), "37"),
    ],
)
def test_a_release_names_itself_in_the_properties(android, release, sdk):
    with FakeServer([profile_from({"android": android})]) as server:
        (device,) = server.devices
    assert device.release == release
    assert device.properties["ro.build.version.sdk"] == sdk
    assert device.properties["ro.build.version.release"] == str(release.version)
    assert f"/fake:{release.version}/SYNTHETIC/1:userdebug/" in device.properties["ro.build.fingerprint"]


def test_a_release_is_inherited_and_a_profiles_own_property_wins(tmp_path):
    (tmp_path / "old.toml").write_text('android = 13\n[properties]\nro.build.version.sdk = "99"\n')
    (tmp_path / "child.toml").write_text('extends = "old.toml"\n')
    child = load_profile(tmp_path / "child.toml")
    assert child.android == child.properties["ro.build.version.release"] == "13"
    assert child.properties["ro.build.version.sdk"] == "99"


@pytest.mark.parametrize("android", [11, 18, 14.3, True, "13L", "14 QPR4", "Tiramisu", "", [14]])
def test_an_unknown_release_is_refused(android):
    with pytest.raises(ProfileError, match=r'android.*from 12 to 17.*"14 QPR3"'):
        profile_from({"android": android})
