"""Writes evidence.json. It needs no pydantic, whose import would cost more than all three reports."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

from adbgate.model.record import Record
from adbgate.model.verdict import decide

FORMAT_VERSION = 1


def dump_evidence(record: Record) -> str:
    """The record and its result as JSON: pure ASCII with no `<`, so the same text can sit inside HTML."""
    document = {"format_version": FORMAT_VERSION, "result": decide(record).result}
    # Record's fields only: evidence that was loaded brings a stored result, which is never copied.
    document |= {field.name: getattr(record, field.name) for field in fields(Record)}
    return json.dumps(_plain(document), indent=1, allow_nan=False).replace("<", "\\u003c") + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        # Strict JSON readers, pydantic's among them, refuse a lone surrogate even when it is escaped.
        return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return value
