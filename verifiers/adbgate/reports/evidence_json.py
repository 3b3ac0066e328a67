"""Writes evidence.json. It needs no pydantic, whose import would cost more than all three reports."""

import json
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from adbgate._util.text import as_text
from adbgate.model.record import Record
from adbgate.model.verdict import decide


def dump_evidence(record: Record) -> str:
    """The record and its result as JSON: pure ASCII with no `<`, so the same text can sit inside HTML."""
    head = {"format_version": format_version_of(record), "result": decide(record).result}
    return json.dumps(head | _plain(record), indent=1, allow_nan=False).replace("<", "\\u003c") + "\n"


def format_version_of(value: Any) -> int:
    """The oldest format that holds all of a record, or of a part of one."""
    if isinstance(value, str | int):
        return 1
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return max(map(format_version_of, parts), default=1)
    stored = _stored_fields(value) if is_dataclass(value) else []
    return max((max(version, format_version_of(item)) for _, item, version in stored), default=1)


def _stored_fields(part: Any) -> list[tuple[str, Any, int]]:
    """Each field's name, value and first format. An empty field of a later format is left out."""
    found = [(name, getattr(part, name), version) for name, version in _first_formats(part.__class__)]
    return [(name, value, version) for name, value, version in found if value or version == 1]


@cache
def _first_formats(kind: Any) -> list[tuple[str, int]]:
    # Record's fields only: evidence that was loaded brings a stored result, which is never copied.
    known = fields(Record if issubclass(kind, Record) else kind)
    return [(each.name, each.metadata.get("format_version", 1)) for each in known]


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {name: _plain(item) for name, item, _ in _stored_fields(value)}
    return value
