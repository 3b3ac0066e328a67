"""One table of the selftest at a time, on a fake that has something for every kind to find."""

from adbgate.model.record import CheckResult
from adbgate.run.bundled import SELFTEST
from adbgate.spec.loading import load_spec
from support.fakes import Bench, line_of

TABLES = {check.name: check for check in load_spec(SELFTEST).checks}
HOMEPAGE = "com.android.settings/com.android.settings.homepage.SettingsHomepageActivity"
FURNISHED = {
    "extends": "appfunctions/healthy",
    "packages": {"com.android.settings": {}},
    "activities": {"com.android.settings/.Settings": {"focus": HOMEPAGE}},
    "kernel_config": {"CONFIG_SECURITY_SELINUX": "y"},
    "settings": {"global.boot_count": "3"},
    "kernel_modules": {"virtio_gpu": "loaded"},
    "device_config": {"activity_manager.max_cached_processes": "32"},
}
USER_BUILD = {"ro.build.type": "user", "ro.debuggable": "0"}


def furnished(**changes):
    merged = {key: FURNISHED.get(key, {}) | new for key, new in changes.items() if isinstance(new, dict)}
    return FURNISHED | changes | merged


def result(bench: Bench, name: str) -> CheckResult:
    if not bench.monitored.reachable:
        bench.open().follow_log()
        bench.monitored.wait_for_log()
    return line_of(TABLES[name], bench.monitored)
