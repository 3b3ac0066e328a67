"""Installs and uninstalls apps."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from adbgate._util.nearest import similar_names
from adbgate._util.stored import sha256_of
from adbgate.android.packages import dump_query, packages
from adbgate.android.parsing import rows
from adbgate.android.refusals import stop_if_refused
from adbgate.android.transfers import check_local, digest_of, push, seconds_for
from adbgate.android.unlisted_packages import library_packages
from adbgate.model.errors import ActionFailed, Garbled, QueryFailed, QueryTimedOut
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

INSTALL_SECONDS = 180
"""The device may compile the app before it answers."""

# The path holds `=` too, but the name does not.
_ROW = re.compile(r"package:(.*)=([^\s=]+)")
_INSTALLED = ("/data/", "/mnt/expand/")
_NO_VERIFIER = "set the global setting verifier_verify_adb_installs to 0"
_NOT_DELETED = "DELETE_FAILED"
"""Of a package that is known to be there, that is a refusal whatever follows it."""
_REMEDIES = {
    "INSTALL_FAILED_VERSION_DOWNGRADE": (
        "uninstall the newer one first; a system app goes below the image's version only with a new image"
    ),
    "Persistent apps are not updateable": (
        "push it, run `pm install --staged` on the copy, and reboot;"
        " or remount, push it over the image's copy, and reboot"
    ),
    "INSTALL_FAILED_VERIFICATION_": f"to do without the package verifier, {_NO_VERIFIER}",
}
"""By the words in pm's refusal."""


def parse_paths(answer: Answer) -> dict[str, str]:
    """Return the path of each package's base APK, by name."""
    paths = {row[2]: row[1] for row in rows(answer.lines(), _ROW, '"package:PATH=NAME"')}
    if "android" not in paths:
        raise Garbled("the list lacks the package android, which every user has")
    return paths


PATHS = Query("pm list packages -f --user current", parse_paths, private=True)


def check_apks(apks: Sequence[Path]) -> None:
    """Raise ValueError unless there is at least one file, and each is an APK."""
    if not apks:
        raise ValueError("install needs an APK")
    for apk in apks:
        check_local(apk)
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(apk) as archive:
            if "AndroidManifest.xml" in archive.namelist():
                continue
        raise ValueError(f"{apk} is not an APK: it is no zip with an AndroidManifest.xml")


def install(probe: Probe, apks: Sequence[Path]) -> str:
    """Install one app, with any splits, and return its package's name.

    That is the package that the list then shows at a new path, or else the library, with one APK's hash.
    """
    before, token = probe.ask(PATHS), probe.session.transport.token()
    copies = {f"/data/local/tmp/adbgate-{token}-{number}.apk": apk for number, apk in enumerate(apks)}
    digests = {remote: sha256_of(apk) for remote, apk in copies.items()}
    try:
        with probe.expecting_refusal(False):
            for remote, apk in copies.items():
                push(probe, apk, remote, sha256=digests[remote])
        answer = _run_pm_install(probe, list(copies), sum(apk.stat().st_size for apk in apks))
    finally:
        for remote in copies:
            with suppress(QueryFailed):
                replace(probe, counts=False).ask(tell("rm", "-f", remote))
    after = probe.ask(PATHS)
    for name, path in after.items():
        if before.get(name) != path and digest_of(probe, path) in digests.values():
            return name
    if not answer.exit_code:
        for known_as, name in library_packages(probe).items():
            if name not in after and _installed_digest(probe, known_as) in digests.values():
                return name
        probe.point_to(PATHS)
    stop_if_refused(probe, "pm install", answer)
    remedies = [remedy for words, remedy in _REMEDIES.items() if words in answer.stdout + answer.stderr]
    if not remedies and len(apks) > 1:
        remedies = ["several APKs must be the splits of one app"]
    raise ActionFailed(
        "; ".join([f"the package list does not show it, after {answer.complaint()}", *remedies])
    )


def _run_pm_install(probe: Probe, copies: list[str], size: int) -> Answer:
    """Install these files of the device, also over a newer version where Android allows that."""
    options = ("-r", "-t") if probe.session.transport.replays_earlier_release else ("-r", "-t", "-d")
    installing = tell("pm", "install", *options, *copies, timeout=INSTALL_SECONDS + seconds_for(probe, size))
    try:
        return probe.ask(replace(installing, to_repeat=PATHS.command))  # The copies will be gone.
    except QueryTimedOut:
        probe.evidence.notes.append(
            f"a package verifier, such as Play Protect, may be waiting for a tap; if so, {_NO_VERIFIER}"
        )
        raise


def _installed_digest(probe: Probe, known_as: str) -> str | None:
    """Return the hash of a library's APK, or None when it is a part of the image."""
    (dump,) = probe.ask(dump_query(known_as)).values()
    return digest_of(probe, f"{dump.path}/base.apk") if dump.path.startswith(_INSTALLED) else None


def uninstall(probe: Probe, name: str) -> None:
    """Uninstall a package, and confirm that it has left the list or, for a system app, its update has."""
    listed = probe.ask(packages(None, only_enabled=False))
    if name not in listed:
        with probe.aside():
            versions = _versions_of_library(probe, name)
        if not versions:
            raise ActionFailed("; ".join(["it is not installed", *similar_names(name, listed)]))
        _uninstall_library(probe, name, versions)
        return
    was = probe.ask(PATHS).get(name, "")
    answer = probe.ask(tell("pm", "uninstall", name, timeout=INSTALL_SECONDS))
    path = probe.ask(PATHS).get(name)
    if path is None:
        return
    if path.startswith(_INSTALLED) or path == was:
        stop_if_refused(probe, f"pm uninstall {name}", answer, _NOT_DELETED)
        raise ActionFailed(f"the package list still shows it, after {answer.complaint()}")
    probe.evidence.notes.append(f"the update of {name} was removed, and the system image's copy stays")


def _versions_of_library(probe: Probe, name: str) -> set[str]:
    return {known_as for known_as, package in library_packages(probe).items() if package == name}


def _uninstall_library(probe: Probe, name: str, versions: set[str]) -> None:
    """Uninstall a library, and confirm that a version has gone. Of several, pm removes the newest."""
    answer = probe.ask(tell("pm", "uninstall", name, timeout=INSTALL_SECONDS))
    left = _versions_of_library(probe, name)
    if left >= versions:
        stop_if_refused(probe, f"pm uninstall {name}", answer, _NOT_DELETED)
        raise ActionFailed(f"the list of libraries still shows it, after {answer.complaint()}")
    if left:
        probe.evidence.notes.append(f"one version of {name} was removed, and {min(left)} stays")
