"""Shows that a device booted the image that was built, by the newest files that went into it."""

import heapq
import os
import stat
from pathlib import Path

from adbgate._util.stored import sha256_of
from adbgate.android.root import is_root, set_root
from adbgate.android.transfers import digest_of
from adbgate.model.errors import ActionFailed, Unobservable
from adbgate.session.probe import Probe
from adbgate_cli.tree.records import IMAGE_PROVEN, Build

PARTITIONS = ("system", "system_ext", "product", "vendor", "odm", "system_dlkm", "vendor_dlkm", "odm_dlkm")
NEWEST = 200
ROOT_TIMEOUT = 60


def is_on_a_partition(file: str) -> bool:
    """Return whether a path from the product folder, with its leading slash, is also one on a device."""
    return file.split("/")[1] in PARTITIONS


def image_files(product: Path) -> dict[str, str]:
    """Return the SHA-256 of the image's newest files, by their paths on a device.

    The build lays out each partition in a folder, and rewrites there what a change has touched.
    """
    staged = [
        (about.st_mtime_ns, path)
        for partition in PARTITIONS
        for folder, _, names in os.walk(product / partition)
        for path in (Path(folder, name) for name in names)
        if stat.S_ISREG((about := path.lstat()).st_mode) and str(path).isprintable()
    ]
    return {f"/{path.relative_to(product)}": sha256_of(path) for _, path in heapq.nlargest(NEWEST, staged)}


def prove_image(probe: Probe, build: Build) -> str:
    """Return IMAGE_PROVEN, or why it is not proven. Raise ActionFailed if the device runs another image."""
    unseen = _compare(probe, build.image_files)
    if "hidden" in unseen.values() and not is_root(probe):
        try:
            set_root(probe, True, ROOT_TIMEOUT)
        except ActionFailed:
            pass  # A user build. What it hides stays unproven.
        else:
            unseen = _compare(probe, {path: build.image_files[path] for path in unseen})
            set_root(probe, False, ROOT_TIMEOUT)
    # A module that was built by itself stays in the folder, and is in no image.
    doubts = {
        path: why
        for path, why in unseen.items()
        if why == "hidden" or path in build.carriers or not build.device_paths
    }
    if doubts:
        path, why = next(iter(doubts.items()))
        return f"the build has {path}, which is {why} on the device"
    return IMAGE_PROVEN if build.image_files or build.device_paths else "the build has no file to compare"


def _compare(probe: Probe, files: dict[str, str]) -> dict[str, str]:
    """Raise ActionFailed if a file differs on the device. Return those that are "hidden" or "missing"."""
    unseen = {}
    for path, built in files.items():
        try:
            seen = digest_of(probe, path)
            if seen is None:
                unseen[path] = "missing"
            elif seen != built:
                raise ActionFailed(
                    f"it booted another image: its {path} is not the built one. The group may be of"
                    " another product folder, or may keep files that were pushed earlier"
                )
        except Unobservable:
            unseen[path] = "hidden"
    return unseen
