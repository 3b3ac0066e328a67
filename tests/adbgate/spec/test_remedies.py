"""Each SKIP that a healthy device can meet names a remedy, and that remedy leads to PASS."""

import pytest

from adbgate.spec.registry import bundled_kind

HIDDEN = {"services": {"vold": "android.os.IVold"}, "hidden_services": ["vold"]}
STOCK = {"extends": "stock-cuttlefish"}
NO_MODULE = {"name": "nowhere", "absent": True}
FLAG = {"name": "com.example.flags.panel", "enabled": True}
ROOT = None


@pytest.mark.parametrize(
    ("profile", "kind", "table", "words", "remedy"),
    [
        (HIDDEN, "service", {"name": "vold", "descriptor": "android.os.IVold"}, "use adb root", ROOT),
        (
            HIDDEN,
            "service",
            {"name": "vold", "descriptor": "android.os.IVold"},
            "leave out 'descriptor'",
            ("service", {"name": "vold"}),
        ),
        (
            STOCK,
            "kernel_module",
            NO_MODULE,
            "built_in = false",
            ("kernel_module", NO_MODULE | {"built_in": False}),
        ),
        (
            STOCK | {"android": 17, "flags": {FLAG["name"]: {"enabled": True}}},
            "flag",
            FLAG,
            "use adb root",
            ROOT,
        ),
        ({"android": 13}, "stability", {}, "use adb root", ROOT),
        ({"android": 13}, "stability", {}, "'sources'", ("stability", {"sources": ["anr", "dropbox"]})),
        ({"services": {"dropbox": False}}, "stability", {}, "'sources'", ("stability", {"sources": ["anr"]})),
        (
            {"uiautomator": "never_idle"},
            "ui",
            {"id": "panel"},
            "use [[layer]]",
            ("layer", {"name": "Sidebar"}),
        ),
        (
            {"android": 13, "device_config": {"sidebar": {"panel": "true"}}},
            "flag",
            {"name": "sidebar.panel", "enabled": True},
            "use [[device_config]]",
            ("device_config", {"namespace": "sidebar", "name": "panel", "equals": "true"}),
        ),
        (
            {"apexes": {"com.android.art": {}}},
            "apex",
            {"name": "com.google.android.art"},
            "use that name",
            ("apex", {"name": "com.android.art"}),
        ),
        (
            {"packages": {"org.example.old": {"hidden": True}}},
            "package",
            {"name": "org.example.old", "absent": True},
            "`pm list packages` with a [[command]]",
            ("command", {"run": "pm list packages", "stdout_lacks": "org.example.old$"}),
        ),
    ],
)
def test_the_remedy_leads_to_a_pass(serve, profile, kind, table, words, remedy):
    bench = serve(profile)
    line = bench.check(bundled_kind(kind), **table)
    assert (line.status, words in line.message) == ("SKIP", True), line
    bench.fake.root = remedy is ROOT
    kind, table = remedy or (kind, table)
    assert bench.check(bundled_kind(kind), **table).status == "PASS"


def test_the_command_to_repeat_shows_why_tombstones_cannot_be_seen(serve):
    assert "/data/tombstones/" in serve({"android": 13}).check(bundled_kind("stability")).repeat
