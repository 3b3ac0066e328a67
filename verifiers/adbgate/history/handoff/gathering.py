"""Gathers a handoff from a stored report. A file is taken only if it is what the run had."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

from adbgate._util.credentials import is_credential_file
from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, read_at_most
from adbgate._util.text import visible
from adbgate._util.tomltext import to_toml
from adbgate.history.handoff.members import (
    CHAIN,
    CREDENTIAL,
    PROFILES,
    RECORDING,
    WAIVERS,
    Handoff,
    HashedFile,
)
from adbgate.history.handoff.suite_files import add_suite
from adbgate.lab.options import profiles_in
from adbgate.model.record import Record, Waiver
from adbgate.model.verdict import decide
from adbgate.model.waivers import DenialRule
from adbgate.reports.archive import is_zip
from adbgate.reports.evidence import EvidenceFile
from adbgate.reports.folder import EVIDENCE, HTML, JUNIT, REPORTS, render_reports
from adbgate.reports.origin import Origin, load_origin
from adbgate.reports.stored_report import MOST_BYTES, evidence_in, junit_agrees, read_report
from adbgate.session.recording.contents import SIZE_LIMIT
from adbgate.session.recording.document import decode


def folder_of(report: Path) -> Path:
    return report.resolve() if report.is_dir() else report.parent.resolve()


def gather(report: Path, suite: list[str], recording: Path | None) -> Handoff:
    """Return the handoff of a stored report.

    `suite` and `recording` are what the user named, for when the run's `.origin.json` does not lead to them.
    """
    evidence = read_report(report)
    if is_zip(report):
        raise Refused(
            visible(f"{report} is a zip already: name a report.html, an evidence.json or their folder")
        )
    folder = folder_of(report)
    origin = load_origin(folder, evidence)
    handoff = Handoff(evidence)
    _add_reports(handoff, evidence, report)
    add_suite(handoff, suite, folder, origin)
    if recording:
        _add_named_recording(handoff, recording, origin)
    else:
        _add_recording(handoff, folder, origin)
    _add_fake(handoff, folder, origin)
    _add_attachments(handoff, folder)
    waivers = [waiver for waiver in evidence.waivers if waiver.from_option]
    if waivers:
        handoff.members[WAIVERS] = waivers_as_toml(waivers).encode()
    if evidence.chain:
        handoff.members[CHAIN] = json.dumps(asdict(evidence.chain), indent=1).encode() + b"\n"
    return handoff


def _add_reports(handoff: Handoff, evidence: EvidenceFile, report: Path) -> None:
    """Add the three reports. One that is missing or of another run is written anew from the record."""
    named = [] if report.is_dir() else [report]
    anew: dict[str, str] = {}
    for name in REPORTS:
        beside = folder_of(report) / name
        found = (_report_in(file, name, evidence) for file in (*named, beside))
        data = next(filter(None, found), None)
        if data is None:
            why = "is damaged or of another run" if os.path.lexists(beside) else "is missing"
            handoff.notes.append(f"written anew from the record: {name}, which {why}")
            anew = anew or render_reports(evidence, decide(evidence))
        handoff.members[name] = data or anew[name].encode()


def _report_in(file: Path, name: str, evidence: EvidenceFile) -> bytes | None:
    """Return the file's content, if it is this run's report in the format that `name` stands for."""
    with suppress(OSError, Unusable):
        data = read_at_most(file, MOST_BYTES)
        if name == JUNIT:
            return data if junit_agrees(data, evidence) else None
        if (
            name == (EVIDENCE if data[-100:].rstrip().endswith(b"}") else HTML)
            and evidence_in(data) == evidence
        ):
            return data
    return None


def _add_attachments(handoff: Handoff, folder: Path) -> None:
    for attachment in handoff.record.all_attachments():
        path = folder / attachment.path
        is_a_tests = attachment.kind == "file"
        # The stored name has lost a leading dot, and gained a mark.
        if is_a_tests and is_credential_file(attachment.title, b""):
            handoff.notes.append(f"left out: {attachment.path} {CREDENTIAL}")
        elif Path(os.path.realpath(path)).is_relative_to(folder):
            handoff.add(attachment.path, HashedFile(path, attachment.sha256), of_the_host=is_a_tests)
        else:
            handoff.notes.append(
                f"left out: {attachment.path} is a link that leads out of the report's folder"
            )


def _add_recording(handoff: Handoff, folder: Path, origin: Origin | None) -> None:
    advice = "name it with --recording"
    if origin and origin.recording:
        path, sha256 = next(iter(origin.recording.items()))
        file = _likeliest([*origin.places(path, folder), folder / Path(path).name], sha256)
        fault = file.fault()
        if fault:
            handoff.notes.append(f"left out: the recording {file.path.name} {fault}; {advice}")
        else:
            handoff.members[RECORDING] = file
    elif handoff.record.source == "replay":
        handoff.notes.append(f"left out: the recording that was replayed was not found; {advice}")


def _likeliest(places: list[Path], sha256: str) -> HashedFile:
    """Return the file that has this content, or else one that exists."""
    files = [HashedFile(place, sha256) for place in places]
    return min(files, key=lambda file: (bool(file.fault()), not os.path.lexists(file.path)))


def _add_named_recording(handoff: Handoff, path: Path, origin: Origin | None) -> None:
    try:
        if origin and origin.recording:
            handoff.members[RECORDING] = file = HashedFile(path, next(iter(origin.recording.values())))
            path.stat()
            if file.fault():
                raise ValueError("is not the file that this run recorded or replayed")
        else:
            handoff.members[RECORDING] = data = read_at_most(path, SIZE_LIMIT)
            _demand_same_boots(data, handoff.record)
            handoff.notes.append(
                f"unproven: {RECORDING} is of this run's boots, but no hash ties it to the run"
            )
    except OSError as error:
        raise Refused(visible(f"--recording={path} cannot be read: {error.strerror}")) from None
    except ValueError as error:
        raise Refused(visible(f"--recording={path} {error}")) from None


def _demand_same_boots(data: bytes, record: Record) -> None:
    """Raise ValueError unless the recording holds every boot of the record's devices."""
    recording = decode(data)
    names = {target.name for target in recording.targets}
    for device in record.devices:
        answers = [one.stdout for one in recording.exchanges if one.device == device.name]
        boots = (any(boot.encode() in answer for answer in answers) for boot in device.boot_ids)
        if device.name not in names or not all(boots):
            raise ValueError(f"is of another run: it does not hold this run's boot of {device.name}")


def _add_fake(handoff: Handoff, folder: Path, origin: Origin | None) -> None:
    """Add the profiles of the run's fakes, and note what --fake-device takes in the zip."""
    listed = handoff.record.options.fake_device or ""
    if ".toml" not in listed.lower():
        handoff.fakes = [listed] if listed else []
    elif origin and origin.profiles:
        top = os.path.commonpath([os.path.dirname(path) for path in origin.profiles])
        in_zip = {path: f"{PROFILES}/{os.path.relpath(path, top)}" for path in origin.profiles}
        added = [
            handoff.add(in_zip[path], _likeliest(origin.places(path, folder), sha256))
            for path, sha256 in origin.profiles.items()
        ]
        if all(added):
            names = profiles_in(listed, origin.cwd)
            handoff.fakes = [in_zip.get(os.path.abspath(Path(origin.cwd, name)), name) for name in names]
    elif handoff.record.source == "fake":
        handoff.notes.append(f"left out: the fake's profile {listed}, of which the report has no hash")


def waivers_as_toml(waivers: Iterable[Waiver]) -> str:
    """Return the text of a file for --waivers."""
    tables = []
    for waiver in waivers:
        keys: dict[str, Any] = {"process": waiver.process, "check": waiver.check, "reason": waiver.reason}
        keys |= {"known_failure": waiver.known_failure, "fails_with": waiver.fails_with}
        if waiver.denials:
            rules = [DenialRule.from_stored(text) for text in waiver.denials]
            keys["denial"] = {"domain": rules[0].domain, "type": rules[0].type, "tclass": rules[0].tclass}
            keys["denial"]["permissions"] = [rule.permission for rule in rules]
        given = {key: value for key, value in keys.items() if value}
        tables.append(given | {"expires": date.fromisoformat(waiver.expires)})
    return to_toml({"waiver": tables})
