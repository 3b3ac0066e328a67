"""Parses evidence.json. `python -m adbgate.reports.evidence` prints its JSON Schema."""

import json
from dataclasses import field
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass
from pydantic.json_schema import GenerateJsonSchema

from adbgate._util.text import quote, shorten, visible
from adbgate.model.record import FORMAT_VERSION, Command, Record, Result
from adbgate.reports.embedded import EvidenceError
from adbgate.reports.migration import migrate
from adbgate.reports.wording import first_few


@dataclass(kw_only=True, config=ConfigDict(strict=True, extra="forbid", allow_inf_nan=False))
class EvidenceFile(Record):
    """The record of one adbgate run, with the result that its writer drew from it."""

    # Not a Literal, which would take `true` and `1.0` for 1.
    # It is not compared: a handoff may write an old run's missing file anew, in the present format.
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION)] = field(compare=False)
    result: Result
    """What the file claims. `decide(evidence)` gives what the record proves."""


_ADAPTER = TypeAdapter(EvidenceFile)


def load_evidence(text: str | bytes) -> EvidenceFile:
    """Parse evidence.json of any format so far. Raise EvidenceError for an unknown key or a wrong type."""
    try:
        evidence = _ADAPTER.validate_json(text)
    except ValidationError as error:
        raise EvidenceError(_explain(error)) from None
    _fill_in_outputs(evidence.commands)
    if evidence.format_version < 3:
        migrate(evidence)
    return evidence


def json_schema() -> str:
    schema = {"$schema": GenerateJsonSchema.schema_dialect, **_ADAPTER.json_schema()}
    return json.dumps(schema, indent=2) + "\n"


def _fill_in_outputs(commands: list[Command]) -> None:
    """Give each command that was stored with `same_output_as` the output itself."""
    earlier: dict[str, Command] = {}
    for command in commands:
        if command.same_output_as:
            first = earlier.get(command.same_output_as)
            if first is None or command.stdout or command.stderr:
                why = f"the same_output_as of command {quote(command.id)} is wrong"
                raise EvidenceError(f"the evidence is not valid: {why}")
            command.stdout, command.stderr, command.same_output_as = first.stdout, first.stderr, ""
        earlier[command.id] = command


def _explain(error: ValidationError) -> str:
    """Return a message that names the first few faults, or asks for a newer adbgate."""
    faults = []
    for fault in error.errors(include_url=False):
        if fault["loc"] == ("format_version",) and fault["type"] == "less_than_equal":
            return (
                f"the evidence has format_version {shorten(str(fault['input']), 20)}, "
                f"and this adbgate reads up to {FORMAT_VERSION}: upgrade adbgate"
            )
        place = ".".join(map(str, fault["loc"]))
        why = "unknown key" if fault["type"] == "unexpected_keyword_argument" else fault["msg"]
        faults.append(f"{shorten(place)}: {why}" if place else why)
    return visible("the evidence is not valid: " + "; ".join(first_few(faults, 3)))


if __name__ == "__main__":
    print(json_schema(), end="")
