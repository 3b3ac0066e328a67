"""Copies a file to the device."""

from pathlib import Path

from adbgate.adb import changes
from adbgate.android.files import file
from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe


def push(probe: Probe, local: Path, remote: str, sha256: str, timeout: float) -> None:
    """Returns once the device's copy has this hash."""
    with local.open("rb") as content:
        changes.push(probe.session.transport, content, remote, timeout)
    confirm_file(probe, remote, sha256)


def confirm_file(probe: Probe, remote: str, sha256: str) -> None:
    if (seen := file(probe, remote).sha256) != sha256:
        there = f"SHA-256 {seen}" if seen else "no such file"
        raise ActionFailed(f"the device has {there}, and the build has {sha256}")
