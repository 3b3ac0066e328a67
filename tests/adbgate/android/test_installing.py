import pytest

from adbgate import ActionFailed, Answer, Garbled, QueryFailed
from adbgate.android.installing import parse_paths
from support.apks import write_apk
from support.fakes import BREAKAGES, opened_device

USER_BUILD = {"properties": {"ro.build.type": "user", "ro.debuggable": "0"}}
NEWER = {"packages": {"org.demo": {"version_code": 9, "data_path": "/data/app/demo/base.apk"}}}


def staged(bench):
    return [path for path in bench.fake.files if path.startswith("/data/local/tmp/")]


def test_an_app_is_installed_with_its_splits_replaced_and_uninstalled(serve, tmp_path):
    device = opened_device(bench := serve())
    apks = [write_apk(tmp_path / name, "org.demo") for name in ("base.apk", "it's a split.apk")]
    assert device.install(*apks) == device.install(apks[0]) == "org.demo"
    assert (device.package("org.demo").installed, staged(bench)) == (True, [])
    device.uninstall("org.demo")
    assert not device.package("org.demo").installed


def test_uninstalling_an_update_leaves_the_system_app(serve, tmp_path):
    device = opened_device(serve())
    device.install(write_apk(tmp_path / "a.apk", "com.android.sidebar"))
    assert device.package("com.android.sidebar").shadowed
    device.uninstall("com.android.sidebar")
    assert not device.package("com.android.sidebar").shadowed
    with pytest.raises(ActionFailed, match=r"still shows it.*DELETE_FAILED"):
        device.uninstall("com.android.sidebar")


def test_success_is_no_proof_when_an_older_copy_is_listed(serve, tmp_path):
    device = opened_device(bench := serve())
    device.install(apk := write_apk(tmp_path / "a.apk", "org.demo"))
    bench.add_fault(command="^pm install", kind="error", status=0, stdout="Success\n", stderr="")
    with pytest.raises(ActionFailed, match="the package list does not show it"):
        device.install(apk)
    assert staged(bench) == []


def test_two_apps_are_not_taken_for_splits(serve, tmp_path):
    with pytest.raises(ActionFailed, match="must be the splits of one app"):
        opened_device(serve()).install(
            write_apk(tmp_path / "a.apk", "a.a"), write_apk(tmp_path / "b.apk", "b.b")
        )


def test_a_mistyped_package_is_not_taken_as_uninstalled(serve):
    with pytest.raises(ActionFailed, match=r"not installed.*com.android.sidebar"):
        opened_device(serve()).uninstall("com.android.sidebr")


def test_the_list_of_paths_is_read_only_when_it_is_whole():
    listed = b"package:/data/app/~~a==/b==/base.apk=org.demo\npackage:/system/framework-res.apk=android\n"
    assert parse_paths(Answer(listed))["org.demo"] == "/data/app/~~a==/b==/base.apk"
    with pytest.raises(Garbled, match="lacks the package android"):
        parse_paths(Answer(listed.splitlines()[0]))


def test_an_older_build_replaces_a_newer_one(serve, tmp_path):
    device = opened_device(serve(NEWER))
    device.install(write_apk(tmp_path / "a.apk", "org.demo", 'android:versionCode="8"'))
    assert device.package("org.demo").version_code == 8


def test_a_user_build_takes_an_older_build_after_the_remedy(serve, tmp_path):
    device = opened_device(serve(NEWER | USER_BUILD))
    apk = write_apk(tmp_path / "a.apk", "org.demo", 'android:versionCode="8"')
    with pytest.raises(ActionFailed, match=r"VERSION_DOWNGRADE.*; uninstall the newer one first"):
        device.install(apk)
    device.uninstall("org.demo")
    assert device.install(apk) == "org.demo"


def test_a_persistent_app_is_given_a_way_on(serve, tmp_path):
    device = opened_device(serve({"packages": {"org.demo": {"persistent": True}}}))
    with pytest.raises(ActionFailed, match=r"persistent app.*--staged.*reboot$"):
        device.install(write_apk(tmp_path / "a.apk", "org.demo"), write_apk(tmp_path / "b.apk", "org.demo"))


def test_the_verifier_is_named_when_it_refuses_or_may_be_waiting(serve, tmp_path):
    device, apk = opened_device(bench := serve()), write_apk(tmp_path / "a.apk", "org.demo")
    refusal = "Failure [INSTALL_FAILED_VERIFICATION_FAILURE]\n"
    bench.add_fault(command="^pm install", kind="error", times=1, status=1, stdout=refusal, stderr="")
    with pytest.raises(ActionFailed, match="verifier_verify_adb_installs"):
        device.install(apk)
    bench.break_query("^pm install", "hang")
    with pytest.raises(QueryFailed):
        device.install(apk)
    assert ("verifier_verify_adb_installs" in device.probe.evidence.notes[-1], staged(bench)) == (True, [])


@pytest.fixture
def library(tmp_path):
    return write_apk(tmp_path / "a.apk", "org.engine", 'android:versionCode="7"', "<static-library/>")


@pytest.mark.parametrize("android", [12, 16])
def test_a_static_library_is_installed_and_uninstalled(serve, library, android):
    device = opened_device(
        bench := serve({"android": android, "packages": {"a.b": {"static_library": True}}})
    )
    assert device.install(library) == "org.engine"
    device.uninstall("org.engine")
    assert "org.engine" not in bench.fake.packages
    with pytest.raises(ActionFailed, match=r"libraries still shows it.*DELETE_FAILED"):
        device.uninstall("a.b")


def test_success_is_no_proof_when_a_library_has_other_content(serve, library, tmp_path):
    device = opened_device(bench := serve())
    device.install(library)
    bench.add_fault(command="^pm install", kind="error", status=0, stdout="Success\n", stderr="")
    with pytest.raises(ActionFailed, match="does not show it"):
        device.install(write_apk(tmp_path / "b.apk", "org.engine", body="<static-library/>"))


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("question", ["package libraries", "package org.engine_7"])
def test_a_broken_dump_confirms_no_library(serve, library, question, how):
    device = opened_device(bench := serve())
    bench.break_query(question, how)
    with pytest.raises(QueryFailed):
        device.install(library)
