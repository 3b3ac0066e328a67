"""Finds the stored reports below some paths."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate.model.record import ATTACHMENTS
from adbgate.reports.evidence_json import is_summary_page
from adbgate.reports.folder import EVIDENCE, HTML


def find_reports(paths: Sequence[str]) -> list[str]:
    """Return the reports at or below these paths, or raise Refused if there is none.

    A folder that cannot be listed is among them, so that it is named when it cannot be read.
    """
    found: list[str] = []
    followed: set[str] = set()
    for path in paths:
        if not os.path.lexists(path):
            raise Refused(visible(f"{path or 'a REPORT'}: no such file or folder"))
        found += _below(path, followed) if os.path.isdir(path) else [path]
    if not found:
        raise Refused(visible(f"no report.html, evidence.json or zip was found in {', '.join(paths)}"))
    return found


def _below(folder: str, followed: set[str]) -> Iterator[str]:
    """Yield the reports below a folder.

    `followed` gathers the targets of links, so that each is searched once.
    """
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        yield folder
        return
    if EVIDENCE in entries:
        yield entries[EVIDENCE].path
    links = []
    for name, entry in sorted(entries.items()):
        if name.startswith(".") or name in (EVIDENCE, ATTACHMENTS):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _below(entry.path, followed)
        elif entry.is_dir():
            links.append(entry.path)
        elif EVIDENCE not in entries and _may_be_a_report(name, entry.path, HTML in entries):
            yield entry.path
    # Links come last, so that a run is known by its own folder and not as `latest`.
    for link in links:
        target = os.path.realpath(link)
        if target not in followed:
            followed.add(target)
            yield from _below(link, followed)


def _may_be_a_report(name: str, path: str, is_beside_a_page: bool) -> bool:
    """Tell whether a file may be a report under another name, as when several are stored side by side."""
    if name.endswith(".html"):
        return not is_summary_page(Path(path))
    return name.endswith((".json", ".zip")) and not is_beside_a_page
