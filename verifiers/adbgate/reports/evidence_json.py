"""Writes evidence.json, and what programs read in every report.html: the result tag and that evidence.

It needs no pydantic, whose import would cost more than all three reports.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from adbgate._util.stored import Unusable, open_regular
from adbgate._util.text import as_text
from adbgate.model.record import FORMAT_VERSION, Command, Record
from adbgate.model.verdict import Verdict

SHORT_OUTPUT = 80
"""Output of up to this many characters is repeated, since a reference to it would be no shorter."""
_OPEN = '<script type="application/json" id="adbgate-evidence">'
_CLOSE = "</script></body></html>"
_SUMMARY_PAGE = b'<meta name="adbgate-page"'
"""Near the top of a release page or a history page."""


def dump_evidence(record: Record, verdict: Verdict) -> str:
    """Return the record and its result as JSON.

    The text is pure ASCII with no `<`, so it can also sit inside HTML.
    """
    repeats = repeated_outputs(record.commands)
    # Only Record's fields: evidence that was loaded brings a stored result, which is never copied.
    document = {"format_version": FORMAT_VERSION, "result": verdict.result}
    document |= {each.name: getattr(record, each.name) for each in fields(Record)}
    document["commands"] = [_stored(command, repeats.get(command.id)) for command in record.commands]
    return json.dumps(_plain(document), indent=1, allow_nan=False).replace("<", "\\u003c") + "\n"


def repeated_outputs(commands: Iterable[Command]) -> dict[str, str]:
    """Map the id of each command whose output came before to the id of the first command with that output."""
    first_with: dict[tuple[str, str], str] = {}
    repeats = {}
    for command in commands:
        if len(command.stdout) + len(command.stderr) > SHORT_OUTPUT:
            first = first_with.setdefault((command.stdout, command.stderr), command.id)
            if first != command.id:
                repeats[command.id] = first
    return repeats


def _stored(command: Command, same_output_as: str | None) -> dict[str, Any]:
    """Return a command's keys. A repeat has no `stdout`, which a reader could take for an empty answer."""
    keys = vars(command) | {"same_output_as": same_output_as}
    for key in ("stdout", "stderr") if same_output_as else ("same_output_as",):
        del keys[key]
    return keys


def _plain(value: Any) -> Any:
    """Turn dataclasses into dicts, and spell out the surrogates that JSON cannot hold."""
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    return value


def result_tag(label: str) -> str:
    return f'<meta name="adbgate-result" content="{label}">'


def page_ending(evidence: str) -> str:
    """Return the end of a page. It holds the evidence, so that a file cut anywhere has lost part of that."""
    return f"{_OPEN}{evidence}{_CLOSE}"


def evidence_in_html(page: bytes) -> bytes:
    """Return the bytes of evidence.json that a report.html carries, or raise Unusable."""
    opening, closing = _OPEN.encode(), _CLOSE.encode()
    if page.count(opening) > 1:
        raise Unusable("the report holds more than one block of evidence")
    if _SUMMARY_PAGE in page[:1024]:
        raise Unusable("it is a page about other reports, and not the report of a run")
    start = page.find(opening)
    if start < 0:
        raise Unusable("the report holds no evidence: it is cut short, or adbgate did not write it")
    end = page.find(closing, start)
    if end < 0:
        raise Unusable("the report is cut short")
    if page[end + len(closing) :].strip():
        raise Unusable("the report goes on after its end")
    return page[start + len(opening) : end]


def is_summary_page(path: Path) -> bool:
    """Tell whether a file is a release page or a history page, and so no report of a run."""
    with suppress(OSError), open_regular(path) as file:
        return _SUMMARY_PAGE in file.read(1024)
    return False
