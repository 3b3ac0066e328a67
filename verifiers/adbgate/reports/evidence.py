"""Parses evidence.json, of any format. `python -m adbgate.reports.evidence` prints its JSON Schema."""

import json
import re
from dataclasses import field
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass
from pydantic.json_schema import GenerateJsonSchema

from adbgate._util.stored import Unusable
from adbgate._util.text import quote, shorten, visible
from adbgate.model.record import (
    FORMAT_VERSION,
    CheckResult,
    Command,
    DeviceTime,
    Record,
    Result,
    Role,
    Status,
    Waiver,
)
from adbgate.model.waivers import is_meant_for
from adbgate.reports.wording import first_few
from adbgate.version import FIRST_RELEASE

_NOTE = "note: "
_EPOCH = r"([0-9]+(?:\.[0-9]+)?)\b"
_WINDOW_TIME = re.compile(rf"(?:(btime )|since[ =]|clock \(){_EPOCH}")
_EVENT_TIME = re.compile(rf"at (?=[0-9.]+[:, ].*: ){_EPOCH}")
_OF_A_RECORDING = re.compile(r"\brecord(ing|ed)\b")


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
    """Parse evidence.json of any format so far. Raise Unusable for an unknown key or a wrong type."""
    try:
        evidence = _ADAPTER.validate_json(text)
    except ValidationError as error:
        raise Unusable(_explain(error)) from None
    _fill_in_outputs(evidence.commands)
    if evidence.format_version < 3:
        _migrate(evidence)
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
                raise Unusable(f"the evidence is not valid: {why}")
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


def _migrate(record: Record) -> None:
    """Fill in the fields that format 3 added to each result.

    Formats 1 and 2 kept these facts only in the wording of ids, subjects and messages, which is read nowhere
    else. This describes what 0.1.0 and 0.2.0 wrote, so it does not follow later changes of wording.
    """
    baseline = set(record.suite.required) - set(record.suite.own)
    for result in record.all_results():
        result.role = _role(result, record, baseline)
        result.notes = [line.removeprefix(_NOTE) for line in result.details if line.startswith(_NOTE)]
        result.details = [line for line in result.details if not line.startswith(_NOTE)]
        result.times = _times(result)
        result.known_by = [waiver.id for waiver in record.waivers if _declared(waiver, result, record)][:1]
        result.not_recorded = record.source == "replay" and bool(_OF_A_RECORDING.search(result.message))


def _role(result: CheckResult, record: Record, baseline: set[str]) -> Role:
    """Return the role under which the verdict is the one that the record's release gave."""
    if result.id.startswith("run:"):
        return Role.RUN
    if record.chain and result.id in record.chain.checks:
        return Role.CHAIN
    # 0.1.0 let a waiver cover the other two baseline checks, as if they were the suite's own.
    if result.subject == "system_server":
        return Role.BASELINE
    return Role.BASELINE if result.id in baseline and record.adbgate_version != FIRST_RELEASE else Role.OWN


def _declared(waiver: Waiver, result: CheckResult, record: Record) -> bool:
    """Return whether 0.2.0 took a result for the failure that a waiver declares."""
    text, incidents = waiver.fails_with, [*result.crashes, *result.denials]
    line = f"{result.subject} {result.message}"
    return (
        result.status is Status.KNOWN
        and bool(text)
        and is_meant_for(waiver, result.id, result.subject)
        and not waiver.expired_on(record.started_at)
        and (text in result.message or (text in line and text not in result.subject))
        and (len(incidents) < 2 or all(text in incident for incident in incidents))
    )


def _times(result: CheckResult) -> list[DeviceTime]:
    windows = _WINDOW_TIME.findall(result.message)
    events = filter(None, map(_EVENT_TIME.match, result.details))
    return [
        *(DeviceTime(epoch=epoch, of="boot" if is_boot else "window") for is_boot, epoch in windows),
        *(DeviceTime(epoch=event[1], of="event") for event in events),
    ]


if __name__ == "__main__":
    print(json_schema(), end="")
