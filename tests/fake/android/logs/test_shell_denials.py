import pytest

FILES = {
    "/vendor/etc/a.xml": {"content": "a", "denied": "read", "label": "u:object_r:vendor_file:s0"},
    "/vendor/etc/b.xml": {"content": "b"},
    "/vendor/bin/d": {"denied": "stat", "label": "u:object_r:d_exec:s0"},
    "/data/vendor": {"directory": True, "mode": "0771", "denied": "read", "label": "u:object_r:data:s0"},
    "/data/secret": {"mode": "0600", "denied": "read"},
}
PROFILE = {
    "android": 14,
    "audit": "denials",
    "files": FILES,
    "hidl_services": ["a@1.0::IA/default", "b@1.0::IB/default"],
}
ATTESTATION = ["read build_attestation_prop:file"] * 3
CAUSED = {
    "uiautomator dump /data/local/tmp/ui.xml": ATTESTATION,
    "timeout 5 am instrument -w -r com.android.sidebar.tests": ATTESTATION,
    "input keyevent HOME": [],
    "cat /vendor/etc/a.xml /vendor/etc/b.xml /vendor/etc/none": ["read vendor_file:file"],
    "stat -c %s /vendor/etc/a.xml": [],
    "test -r /vendor/etc/a.xml": ["read vendor_file:file"],
    "test -e /vendor/bin/d": ["getattr d_exec:file"],
    "stat -c %s /vendor/bin/d/": [],
    "cat /data/vendor/x": ["search data:dir"],
    "ls -A /data/vendor": [],
    "ls -A /vendor/bin": ["getattr d_exec:file"],
    "ls -A /vendor": [],
    "find /vendor/ -type f": ["getattr d_exec:file"],
    "printf '%s\\n' /vendor/bin/*": [],
    "cat /data/secret": [],
    "grep -aRH '--include=*.xml' . /vendor": ["read vendor_file:file"],
    "grep -aRH '--include=*.rc' . /vendor": [],
    "getprop init.svc.vendor.x": ["read vendor_default_prop:file"],
    "getprop; getprop -Z init.svc.vendor.x; getprop ro.build.id": [],
    "test -r /dev/__properties__/u:object_r:vendor_default_prop:s0": [],
    "dmesg": ["syslog_read kernel:system"],
    "lshal list --neat --types=b -i": ["search binderfs_logs_proc:dir"] * 2,
}


def caused_by(client, command):
    client.shell(command)
    denials = client.device.audit.shell_denials
    return [f"{one.permissions} {one.contexts().split(':')[-2]}:{one.tclass}" for one in denials]


@pytest.mark.parametrize("command", CAUSED)
def test_what_the_policy_refuses_the_shell_is_a_denial(connect_to_fake, command):
    assert caused_by(connect_to_fake(PROFILE), command) == CAUSED[command]


def test_root_causes_none(connect_to_fake):
    client = connect_to_fake(PROFILE)
    client.device.root = True
    assert caused_by(client, "; ".join(CAUSED)) == []


@pytest.mark.parametrize("android", ["13", "14", "14 QPR1", "14 QPR2", "17"])
def test_one_java_tool_is_over_the_limit_of_a_cuttlefish_of_early_14(connect_to_fake, android):
    client = connect_to_fake({"extends": "stock-cuttlefish", "android": android})
    client.shell("am instrument -w -r com.android.sidebar.tests")
    assert ("rate limit exceeded" in client.out("logcat -d -b kernel")) == (android in ("14", "14 QPR1"))
