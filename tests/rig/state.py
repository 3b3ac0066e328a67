"""What a stand-in device holds: the healthy one, and changes laid over it."""

import json
import re


def healthy() -> dict:
    """A booted Cuttlefish phone with the sidebar feature, with lists of an ordinary length."""
    return {
        "props": {
            "sys.boot_completed": "1",
            "init.svc.logd": "running",
            "logd.ready": "true",
            "sys.system_server.start_count": "1",
            "sys.system_server.start_elapsed": "9000",
            "sys.system_server.start_uptime": "9000",
            "sys.boot.reason": "reboot",
            "ro.build.fingerprint": "generic/aosp_cf_x86_64_phone/vsoc_x86_64:17/RIG/1:userdebug/test-keys",
            "ro.build.id": "RIG",
            "ro.build.type": "userdebug",
            "ro.debuggable": "1",
            "ro.build.version.release": "17",
            "ro.build.version.sdk": "37",
            "ro.build.version.incremental": "1",
            "ro.product.name": "aosp_cf_x86_64_phone",
            "ro.product.device": "vsoc_x86_64",
            "ro.product.model": "Cuttlefish x86_64 phone",
            "ro.serialno": "CUTTLEFISHCVD01",
            "persist.sys.boot.reason.history": "reboot,1790000000\nshutdown,1780000000",
        },
        "processes": {"system_server": True, "surfaceflinger": True, "logd": True},
        "services": {
            "dropbox": "com.android.internal.os.IDropBoxManagerService",
            "activity": "android.app.IActivityManager",
            "package": "android.content.pm.IPackageManager",
            "DockObserver": "",
            "android.hardware.light.ILights/default": "",
            "sidebar": "android.os.ISidebar",
            **{f"stock_{n}": f"android.os.IStock{n}" for n in range(280)},
        },
        "packages": {
            "android": {},
            "com.android.sidebar": {},
            **{f"com.android.stock{n}": {} for n in range(220)},
        },
        "current_user": 0,
        "other_users": [],
        "locked_users": [],
        "selinux": "Enforcing",
        "logs": [],
        "default_log_format": "threadtime",
        "files": {},
        "before": {},
        "delay_ms": {},
    }


def expand(text: str, now: int) -> str:
    """Turns {now} and {now-60} into epoch seconds."""
    return re.sub(r"\{now([+-]\d+)?\}", lambda match: str(now + int(match[1] or 0)), text)


def device_state(changes: dict, now: int) -> dict:
    """Lays changes over the healthy device. In a table, false removes the entry."""
    state = healthy()
    for key, change in json.loads(expand(json.dumps(changes), now)).items():
        if isinstance(state[key], dict):
            change = {name: value for name, value in (state[key] | change).items() if value is not False}
        state[key] = change
    defaults = {"buffer": "crash", "priority": "E", "tag": "AndroidRuntime", "pid": 4321}
    state["logs"] = [defaults | record for record in state["logs"]]
    return state
