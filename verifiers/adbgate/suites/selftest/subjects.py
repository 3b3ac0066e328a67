"""Picks a thing that this device has, for each kind of which no one thing is on every Android."""

import re
from collections.abc import Callable

from adbgate._util.text import quote
from adbgate.android import app_functions, features, hals, kernel_modules, overlays
from adbgate.android.flags import FLAGS
from adbgate.android.packages import CURRENT_USER
from adbgate.device import Device
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query
from adbgate.suites.selftest.trial import Keys

SETTINGS = "com.android.settings"

# A name with a dot may be an aconfig flag's, whose default some releases list though it is not stored.
_PLAIN_VALUE = re.compile(r"(?:(\w+)/)?(\w+)=(true|false|[0-9]{1,9})")


def _activity(device: Device) -> Keys | None:
    """Pick Settings. It is an alias, and which activity it leads to depends on the build and the screen."""
    if not device.package(SETTINGS).enabled:
        return None
    component = f"{SETTINGS}/.Settings"
    focus = (device.activity(component).focus or "").partition(" ")[0]
    return {"component": component} | ({"lands_on": focus} if focus.startswith(f"{SETTINGS}/") else {})


def _app_function(device: Device) -> Keys | None:
    """Ask only for the list, since calling an app's function may do anything."""
    return {} if device.service(app_functions.SERVICE).registered else None


def parse_plain_value(answer: Answer) -> Keys | None:
    """Return the first switch or number in a list of DeviceConfig or of the global settings, if any."""
    lines = list(filter(None, answer.lines()))
    if lines and not any("=" in line for line in lines):
        raise Garbled(f"expected NAME=VALUE, got {quote(lines[0])}")
    rows = filter(None, map(_PLAIN_VALUE.fullmatch, lines))
    return next(({"namespace": row[1] or "global", "name": row[2], "equals": row[3]} for row in rows), None)


def _device_config(device: Device) -> Keys | None:
    return device.probe.ask(Query("device_config list", parse_plain_value, private=True))


def _feature(device: Device) -> Keys | None:
    listed = device.probe.ask(features.FEATURES).items()
    return next(({"name": name, "version": n} for name, n in listed if name.startswith("android.")), None)


def _flag(device: Device) -> Keys | None:
    plain = (row for row, *others in device.probe.ask(FLAGS).values() if not others)
    return next(
        ({"name": one.name, "enabled": one.enabled} for one in plain if one.source == "default"), None
    )


def _hal(device: Device) -> Keys | None:
    """Pick an AIDL HAL, since lshal is denied a file for each HIDL server."""
    served = (name for name in hals.served_hals(device.probe) if "@" not in name)
    return next(({"name": name} for name in served if device.service(name).registered), None)


def _kernel_module(device: Device) -> Keys | None:
    listed = device.probe.ask(kernel_modules.MODULES).items()
    return next(({"name": name, "built_in": False} for name, state in listed if state == "loaded"), None)


def _overlay(device: Device) -> Keys | None:
    listed = device.probe.ask(overlays.overlays(device.probe.ask(CURRENT_USER))).items()
    usable = ((name, state, target) for name, (state, target) in listed if state != "broken")
    return next(({"name": n, "enabled": state == "enabled", "target": on} for n, state, on in usable), None)


def _setting(device: Device) -> Keys | None:
    return device.probe.ask(Query("settings list global", parse_plain_value, private=True))


def _selinux(device: Device) -> Keys | None:
    """Pick the mode. Only a user build is bound to enforce."""
    return {"mode": "enforcing" if device.getprop("ro.build.type") == "user" else device.selinux().mode}


PICKERS: dict[str, Callable[[Device], Keys | None]] = {
    "activity": _activity,
    "app_function": _app_function,
    "device_config": _device_config,
    "feature": _feature,
    "flag": _flag,
    "hal": _hal,
    "kernel_module": _kernel_module,
    "overlay": _overlay,
    "selinux": _selinux,
    "setting": _setting,
}
"""By kind, what returns the keys of a table that must pass, or None if the device has no such thing."""
