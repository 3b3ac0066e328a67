"""The files whose push proves nothing, as Android does not take them from there. The hook imports this."""

import re
from collections.abc import Iterable

FULL_IMAGE = "`adbgate feature build --full`, then `adbgate feature deploy --full --cvd-group=GROUP`"
LOST = f"it holds an earlier change, so make it an [[artifact]] if it can be pushed, or use {FULL_IMAGE}"
FROM_A_RAMDISK = "the boot takes it from a ramdisk"

_REASONS = {
    # system/core/init/selinux.cpp. The other *_contexts files are read at each boot, so a push does for them.
    r"/etc/selinux/(.*\.(cil|sha256)|precompiled_sepolicy.*)$|^/sepolicy$": (
        "init chooses between the precompiled SELinux policy and its parts by the image's hashes"
    ),
    # build/make/core/Makefile, and system/core/libcutils/fs_config.cpp
    r"/etc/selinux/\w*file_contexts$": "the files of an image get their labels when it is made",
    r"/etc/fs_config_(dirs|files)$": "the files of an image get their owners and modes when it is made",
    # system/core/init/first_stage_init.cpp, and GetFstabPath in system/core/fs_mgr
    r"^(/(vendor|odm)/etc)?/fstab\.[^/]+$": "first-stage init mounts by the copy in its ramdisk",
    r"^/(init$|lib/modules/|\w*ramdisk/|recovery/)": FROM_A_RAMDISK,
    r"^/apex/": "it is mounted from an APEX at each boot",
    # /system/lib64/libc.so and /system/bin/linker64 are links into com.android.runtime.
    r"^/system/(bin|lib|lib64)/bootstrap/": "all but the earliest processes use the runtime APEX's copy",
}


def why_unpushable(device_path: str) -> str:
    """Return why a file that is pushed to this path may not take effect, or "" if it does."""
    return next((reason for pattern, reason in _REASONS.items() if re.search(pattern, device_path)), "")


def unpushable_artifacts(device_paths: Iterable[str]) -> list[str]:
    """Return an objection, with its remedy, for each of these artifacts that a push cannot prove."""
    return [
        f"{path} cannot be pushed, as {why_unpushable(path)}. Take it out of build.toml, and for a change"
        f" to it use {FULL_IMAGE}"
        for path in device_paths
        if why_unpushable(path)
    ]
