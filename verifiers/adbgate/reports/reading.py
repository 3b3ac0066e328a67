"""Reads a stored report back, and refuses one that is damaged or that contradicts itself."""

import json
import re
from html import escape
from pathlib import Path

from adbgate.errors import Refused
from adbgate.evidence import Evidence, load_evidence
from adbgate.reports.contradictions import contradictions
from adbgate.reports.embedded import EvidenceError, evidence_in_html, result_label
from adbgate.stored import Unusable, read_at_most, without_repeats
from adbgate.text import quote, visible
from adbgate.verdict import decide

MOST_BYTES = 256 * 1024 * 1024

# Their defaults are those of a strict run, so a lost key would hide a weak one.
_NEEDED = ("checks", "finished_at", "suite", "options", "devices", "commands", "waivers")
_NEEDED_OPTIONS = ("since", "allow_restarts", "waivers")

# Every `<` in a record's text is escaped, so these match the page's own tags only.
_LABELS = {
    "result tag": r'<meta name="adbgate-result" content="([^"<]*)"',
    "heading": r"<h1>([^<]*)</h1>",
    "title": r"<title[^<>]*>(?:adbgate: )?([^:<]*)",
}
_MARKED = r'<header id="verdict" data-result="([^"<]*)"'


def read_report(path: Path) -> Evidence:
    """`path` is a report.html, an evidence.json or their folder. Its `result` is what `decide` gives."""
    try:
        return _read_folder(path) if path.is_dir() else _read_file(path)
    except OSError as error:
        raise Refused(visible(f"cannot read {error.filename or path}: {error.strerror}")) from None


def _read_folder(folder: Path) -> Evidence:
    files = [file for file in (folder / "evidence.json", folder / "report.html") if _is_there(file)]
    if not files:
        raise Refused(visible(f"{folder}: the folder holds no evidence.json and no report.html"))
    evidence, *others = map(_read_file, files)
    if any(other != evidence for other in others):
        raise Refused(visible(f"{folder}: evidence.json and report.html do not hold the same record"))
    if _is_there(junit := folder / "junit.xml") and not _agrees(_text_of(junit), evidence):
        raise Refused(visible(f"{folder}: junit.xml is cut short, or does not agree with {files[0].name}"))
    return evidence


def _is_there(file: Path) -> bool:
    return file.is_symlink() or file.exists()


def _agrees(junit: str, evidence: Evidence) -> bool:
    stated = {"result": evidence.result.value, "source": evidence.source, "run_id": evidence.run_id}
    return junit.rstrip().endswith("</testsuites>") and all(
        f'<property name="adbgate.{key}" value="{escape(visible(value))}"/>' in junit
        for key, value in stated.items()
    )


def _read_file(path: Path) -> Evidence:
    text = _text_of(path)
    try:
        if re.match(r"\s*\{", text):
            return _checked(text)
        evidence = _checked(evidence_in_html(text))
        _check_page(text, result_label(evidence, decide(evidence)))
    except EvidenceError as error:
        raise Refused(visible(f"{path}: {error}")) from None
    return evidence


def _text_of(path: Path) -> str:
    try:
        return read_at_most(path, MOST_BYTES).decode("utf-8-sig")
    except Unusable as error:
        raise Refused(visible(f"{path}: {error}")) from None
    except UnicodeDecodeError as error:
        raise Refused(visible(f"{path}: damaged, or not a report: byte {error.start} is not UTF-8")) from None


def _checked(text: str) -> Evidence:
    evidence = load_evidence(text)
    try:
        document = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise EvidenceError(f"the evidence is not valid: {error}") from None
    lost = [key for key in _NEEDED if key not in document]
    if lost := lost or [f"options.{key}" for key in _NEEDED_OPTIONS if key not in document["options"]]:
        raise EvidenceError(f"the evidence is not valid: {lost[0]} is missing")
    if fault := next(contradictions(evidence), None):
        raise EvidenceError(f"the evidence contradicts itself: {fault}")
    if (proved := decide(evidence).result) is not evidence.result:
        raise EvidenceError(f"the stored result is {evidence.result}, but the record gives {proved}")
    return evidence


def _check_page(page: str, label: str) -> None:
    shown = {place: re.findall(pattern, page) for place, pattern in _LABELS.items()}
    shown["heading"] += re.findall(_MARKED, page) if shown["heading"] else []
    for place, labels in shown.items():
        if not labels:
            raise EvidenceError(f"the page has lost its {place}")
        if wrong := [other for other in labels if other != label]:
            raise EvidenceError(f"the page's {place} says {quote(wrong[0])}, but the record gives {label}")
