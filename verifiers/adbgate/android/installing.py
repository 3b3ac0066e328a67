"""Installs and uninstalls apps."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from adbgate._util.nearest import similar_names
from adbgate._util.stored import sha256_of
from adbgate.android.packages import packages
from adbgate.android.parsing import rows
from adbgate.android.transfers import check_local, digest_of, push, seconds_for
from adbgate.model.errors import ActionFailed, Garbled, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query, tell

INSTALL_SECONDS = 180
"""The device may compile the app before it answers."""

# The path holds `=` too, but the name does not.
_ROW = re.compile(r"package:(.*)=([^\s=]+)")
_INSTALLED = ("/data/", "/mnt/expand/")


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

    That is the package that the list then shows at a new path, with one APK's hash.
    """
    before, token = probe.ask(PATHS), probe.session.transport.token()
    copies = {f"/data/local/tmp/adbgate-{token}-{number}.apk": apk for number, apk in enumerate(apks)}
    digests = {remote: sha256_of(apk) for remote, apk in copies.items()}
    try:
        for remote, apk in copies.items():
            push(probe, apk, remote, sha256=digests[remote])
        seconds = INSTALL_SECONDS + seconds_for(probe, sum(apk.stat().st_size for apk in apks))
        installing = tell("pm", "install", "-r", "-t", *copies, timeout=seconds)
        answer = probe.ask(replace(installing, to_repeat=PATHS.command))  # The copies will be gone.
    finally:
        for remote in copies:
            with suppress(QueryFailed):
                replace(probe, counts=False).ask(tell("rm", "-f", remote))
    for name, path in probe.ask(PATHS).items():
        if before.get(name) != path and digest_of(probe, path) in digests.values():
            return name
    advice = "; several APKs must be the splits of one app" if len(apks) > 1 else ""
    raise ActionFailed(f"the package list does not show it, after {answer.complaint()}{advice}")


def uninstall(probe: Probe, name: str) -> None:
    """Uninstall a package, and confirm that it has left the list or, for a system app, its update has."""
    listed = probe.ask(packages(None, only_enabled=False))
    if name not in listed:
        raise ActionFailed("; ".join(["it is not installed", *similar_names(name, listed)]))
    was = probe.ask(PATHS).get(name, "")
    answer = probe.ask(tell("pm", "uninstall", name, timeout=INSTALL_SECONDS))
    path = probe.ask(PATHS).get(name)
    if path is None:
        return
    if path.startswith(_INSTALLED) or path == was:
        raise ActionFailed(f"the package list still shows it, after {answer.complaint()}")
    probe.evidence.notes.append(f"the update of {name} was removed, and the system image's copy stays")
