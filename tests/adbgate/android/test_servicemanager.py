import pytest

from adbgate.android.servicemanager import is_uncallable, registered_services
from adbgate_fake.android.servicemanager import method


def methods_called(bench):
    calls = (command.split() for command in bench.fake.commands if command.startswith("service call manager"))
    return [method(bench.fake, int(words[3])) for words in calls]


@pytest.mark.parametrize(
    "android", ["12", "12L", "13", "14", "14 QPR3", "15", "15 QPR1", "15 QPR2", "16", "17"]
)
def test_no_other_method_is_called_on_any_release(serve, android):
    bench = serve({"android": android, "unlisted_services": ["sidebar"], "hidden_services": ["sidebar"]})
    assert registered_services(bench.device().probe)["sidebar"] == 1423
    assert list(filter(None, methods_called(bench))) == ["getServiceDebugInfo"]


@pytest.mark.parametrize("android", ["15 QPR2", "16"])
def test_a_preview_may_have_the_next_releases_methods(serve, android):
    preview = {"ro.build.version.sdk": "35", "ro.build.version.codename": "Baklava"}
    bench = serve({"android": android})
    bench.fake.properties.update(preview)
    assert "sidebar" in registered_services(bench.device().probe)
    assert list(filter(None, methods_called(bench))) == ["getServiceDebugInfo"]


@pytest.mark.parametrize("sdk", ["30", "38", "", "x"])
def test_no_code_is_sent_to_a_release_whose_methods_are_not_known(serve, sdk):
    bench = serve({"properties": {"ro.build.version.sdk": sdk}})
    assert (registered_services(bench.device().probe), methods_called(bench)) == (None, [])


@pytest.mark.parametrize(
    "reply",
    [
        {"exception": -1, "message": "SELinux denied."},
        {"returns": [0]},
        {"returns": [1, "manager"]},
        {"returns": [1, 1, 20, "vold", 7]},
        {"returns": [2, 1, 28, "manager", 7]},
        {"returns": [1, 1, 28, "manager", 7, 0]},
    ],
)
def test_any_other_reply_is_no_list(serve, reply):
    assert registered_services(serve({"binder_replies": {"manager:16": reply}}).device().probe) is None


def test_an_entry_may_gain_fields(serve):
    bench = serve({"binder_replies": {"manager:16": {"returns": [1, 1, 32, "manager", 7, 0]}}})
    assert registered_services(bench.device().probe) == {"manager": 7}


def test_the_policy_says_whom_the_shell_may_call(serve):
    bench = serve({"uncallable_services": {"sidebar": "sidebard"}, "processes": {"sidebard": 611}})
    probe = bench.device().probe
    assert (is_uncallable(probe, "activity"), is_uncallable(probe, "sidebar")) == (False, True)
    bench.fake.root = True
    assert not is_uncallable(probe, "sidebar")
