"""Writes evidence.json. It needs no pydantic, whose import would cost more than all three reports."""

import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any

from adbgate._util.text import as_text
from adbgate.model.record import FORMAT_VERSION, Command, Record
from adbgate.model.verdict import Verdict

SHORT_OUTPUT = 80
"""Output of up to this many characters is repeated, since a reference to it would be no shorter."""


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
