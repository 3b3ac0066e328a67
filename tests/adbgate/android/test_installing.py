import pytest

from adbgate import ActionFailed, Answer, Garbled
from adbgate.android.installing import parse_paths
from support.apks import write_apk
from support.fakes import opened_device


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
