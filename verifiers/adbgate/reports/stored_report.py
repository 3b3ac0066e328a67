"""Reads a stored report back, and refuses one that is damaged or that contradicts itself."""

import codecs
import json
import mmap
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from adbgate._util.refusal import Refused
from adbgate._util.stored import Unusable, read_at_most, without_repeats
from adbgate._util.text import quote, visible
from adbgate.model.verdict import decide
from adbgate.reports.archive import is_zip, open_zipped_folder
from adbgate.reports.contradictions import contradictions
from adbgate.reports.evidence import EvidenceFile, load_evidence
from adbgate.reports.evidence_json import evidence_in_html
from adbgate.reports.folder import EVIDENCE, HTML, JUNIT
from adbgate.reports.wording import result_label

A_REPORT = "report.html, evidence.json, their folder or a handoff's zip"
MOST_BYTES = 256 * 1024 * 1024
_NAMES = (EVIDENCE, HTML, JUNIT)
_ONE_RUN = "name the reports of one run, such as reports/latest"
_PIECE = 2**20
_BYTES_PER_VALUE = 120
"""What reading one costs at the peak, beside its text. Measured on records of many short checks."""

# Their defaults are those of a strict run, so a lost key would hide a weak one.
_NEEDED = ("checks", "finished_at", "suite", "options", "devices", "commands", "waivers")
_NEEDED_OPTIONS = ("since", "allow_restarts", "waivers")

# Every `<` in a record's text is escaped, so these match the page's own tags only.
_LABELS = {
    "result tag": rb'<meta name="adbgate-result" content="([^"<]*)"',
    "heading": rb"<h1>([^<]*)</h1>",
    "title": rb"<title[^<>]*>(?:adbgate: )?([^:<]*)",
}
_MARKED = rb'<header id="verdict" data-result="([^"<]*)"'


def read_report(path: Path) -> EvidenceFile:
    """Read a report.html, an evidence.json, their folder or a zip, or raise Refused.

    The `result` that it states has been checked against its record.
    """
    with _refusing(path):
        if path.is_dir():
            there = [name for name in _NAMES if os.path.lexists(path / name)]
            return _read_folder(path, {name: partial(read_at_most, path / name) for name in there}, "folder")
        if is_zip(path):
            with open_zipped_folder(path, _NAMES) as readers:
                return _read_folder(path, readers, "zip")
        return evidence_in(read_at_most(path, MOST_BYTES))


def skim_report(path: Path) -> EvidenceFile:
    """Read a report as `read_report` does, but with fewer checks, for a history of thousands."""
    if path.suffix != ".json":
        return read_report(path)
    with _refusing(path):
        return _coherent(load_evidence(read_at_most(path, MOST_BYTES).removeprefix(codecs.BOM_UTF8)))


def _read_folder(folder: Path, readers: Mapping[str, Callable[[int], bytes]], what: str) -> EvidenceFile:
    """Read a folder's reports, and raise unless they agree. Each reader takes a limit, and gives one file."""
    names = [name for name in (EVIDENCE, HTML) if name in readers]
    if not names:
        raise Unusable(f"the {what} holds no evidence.json and no report.html; {_ONE_RUN}")
    records = []
    for name in names:
        with _refusing(folder / name):
            records.append(evidence_in(readers[name](MOST_BYTES)))
    if records[0] != records[-1]:
        raise Unusable("evidence.json and report.html do not hold the same record")
    with _refusing(folder / JUNIT):
        agrees = JUNIT not in readers or junit_agrees(_as_utf8(readers[JUNIT](MOST_BYTES)), records[0])
    if not agrees:
        raise Unusable(f"junit.xml is cut short, or does not agree with {names[0]}")
    return records[0]


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    """Turn an error in reading a file into Refused, with the file's name."""
    try:
        yield
    except Unusable as error:
        raise Refused(visible(f"{path}: {error}")) from None
    except OSError as error:
        raise Refused(visible(f"cannot read {error.filename or path}: {error.strerror}")) from None
    except MemoryError:
        raise Refused(visible(f"{path}: does not fit in the memory that this process may use")) from None


def junit_agrees(junit: bytes, evidence: EvidenceFile) -> bool:
    """Tell whether this is a whole junit.xml that gives the evidence's result, source and run id."""
    try:
        properties = ElementTree.fromstring(junit).findall("testsuite/properties/property")
    except (ElementTree.ParseError, LookupError, ValueError):  # The last two are for a damaged encoding.
        return False
    stated = {each.get("name"): each.get("value") for each in properties}
    wanted = {"result": evidence.result.value, "source": evidence.source, "run_id": evidence.run_id}
    return all(stated.get(f"adbgate.{key}") == visible(value) for key, value in wanted.items())


def evidence_in(data: bytes) -> EvidenceFile:
    """Read all of a report.html or an evidence.json, or raise Unusable."""
    text, shown = _evidence_and_labels(_as_utf8(data))
    del data  # The record takes several times its room.
    evidence = _checked(text)
    _check_labels(shown, result_label(evidence, evidence.result))
    return evidence


def _as_utf8(data: bytes) -> bytes:
    """Return the data without a byte order mark, or raise Unusable unless it is UTF-8.

    It is never decoded whole: one emoji in a page would make its text take four bytes a character.
    """
    at = 0
    try:
        while at < len(data):
            at += codecs.utf_8_decode(data[at : at + _PIECE], "strict", at + _PIECE >= len(data))[1]
    except UnicodeDecodeError as error:
        raise Unusable(f"damaged, or not a report: byte {at + error.start} is not UTF-8") from None
    return data.removeprefix(codecs.BOM_UTF8)


def _evidence_and_labels(data: bytes) -> tuple[str, dict[str, list[bytes]]]:
    """Return the evidence's JSON and, for a page, the result that it shows in each place."""
    if re.match(rb"\s*\{", data):
        return data.decode(), {}
    shown = {place: re.findall(pattern, data) for place, pattern in _LABELS.items()}
    shown["heading"] += re.findall(_MARKED, data) if shown["heading"] else []
    return evidence_in_html(data).decode(), shown


def _checked(text: str) -> EvidenceFile:
    """Parse the evidence, and raise Unusable if a key is lost or repeated, or it is not coherent."""
    try:
        outline, values = _outline(text)
    except (ValueError, RecursionError) as error:
        raise Unusable(f"the evidence is not valid: {error}") from None
    _demand_room(2 * len(text) + _BYTES_PER_VALUE * values)
    evidence = load_evidence(text)
    lost = [key for key in _NEEDED if key not in outline]
    lost = lost or [f"options.{key}" for key in _NEEDED_OPTIONS if key not in outline["options"]]
    if lost:
        raise Unusable(f"the evidence is not valid: {lost[0]} is missing")
    return _coherent(evidence)


def _coherent(evidence: EvidenceFile) -> EvidenceFile:
    """Return the evidence, or raise Unusable if it contradicts itself or its stored result."""
    fault = next(contradictions(evidence), None)
    if fault:
        raise Unusable(f"the evidence contradicts itself: {fault}")
    proved = decide(evidence).result
    if proved is not evidence.result:
        raise Unusable(f"the stored result is {evidence.result}, but the record gives {proved}")
    return evidence


def _outline(text: str) -> tuple[Any, int]:
    """Return the document's keys without its texts and lists, and how many values it holds."""
    values = 0

    def keys_only(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal values
        values += len(pairs) + sum(len(value) for _, value in pairs if isinstance(value, list))
        return without_repeats([(key, value if isinstance(value, dict) else None) for key, value in pairs])

    return json.loads(text, object_pairs_hook=keys_only), values


def _demand_room(size: int) -> None:
    """Raise MemoryError unless `size` bytes can be had.

    pydantic's reader aborts the process when memory runs out. A mapping costs nothing until it is used.
    """
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError from None


def _check_labels(shown: dict[str, list[bytes]], label: str) -> None:
    """Raise Unusable unless the page shows this result in every place."""
    for place, labels in shown.items():
        if not labels:
            raise Unusable(f"the page has lost its {place}")
        wrong = [other for other in map(bytes.decode, labels) if other != label]
        if wrong:
            raise Unusable(f"the page's {place} says {quote(wrong[0])}, but the record gives {label}")
