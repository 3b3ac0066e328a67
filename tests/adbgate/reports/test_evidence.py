import json
from dataclasses import fields
from pathlib import Path

import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import records
from adbgate.model.record import Property, Record, Result, Status
from adbgate.model.verdict import decide
from adbgate.reports.embedded import EvidenceError
from adbgate.reports.evidence import json_schema, load_evidence
from adbgate.reports.evidence_json import dump_evidence

SCHEMA = Path(__file__).parents[3] / "docs/schemas/evidence.schema.json"


def edited(place: str, value: object) -> str:
    document = json.loads(dump_evidence(records.failing()))
    *parents, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    holder = document
    for key in parents:
        holder = holder[key]
    holder[last] = value
    return json.dumps(document)


def as_record(evidence: Record) -> Record:
    return Record(**{field.name: getattr(evidence, field.name) for field in fields(Record)})


def test_version_result_source_and_checks_come_first():
    document = json.loads(dump_evidence(records.failing()))
    assert list(document.items())[:3] == [("format_version", 1), ("result", "FAIL"), ("source", "device")]
    assert list(document)[3] == "checks"


def test_loaded_evidence_is_the_record_with_its_real_types():
    evidence = load_evidence(dump_evidence(records.failing()).encode())
    assert as_record(evidence) == records.failing()
    assert evidence.checks[2].status is Status.FAIL
    assert evidence.result is decide(evidence).result is Result.FAIL


def test_an_edited_result_changes_no_verdict_and_is_not_written_again():
    evidence = load_evidence(edited("result", "PASS"))
    assert decide(evidence).result is Result.FAIL
    assert json.loads(dump_evidence(evidence))["result"] == "FAIL"


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("extra", 1, "extra: unknown key"),
        ("checks.0.extra", 1, "checks.0.extra: unknown key"),
        ("a\x1bb", 1, r"a\\x1bb: unknown key"),
        ("checks.0.status", "pass", "checks.0.status: "),
        ("commands.0.status", "0", "commands.0.status: "),
        ("commands.0.counts", 0, "commands.0.counts: "),
        ("options.wait", float("inf"), "options.wait: "),
        ("source", "emulator", "source: "),
        ("format_version", True, "format_version: "),
        ("format_version", 0, "format_version: "),
        ("format_version", 3, "format_version 3, .* upgrade adbgate"),
        ("checks", [1] * 10, "and 7 more$"),
    ],
)
def test_unknown_keys_and_wrong_values_are_refused_by_place(place, value, message):
    with pytest.raises(EvidenceError, match=message):
        load_evidence(edited(place, value))


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", "null", b"\xff", "\ud800", "[" * 10_000, dump_evidence(records.passing())[:-3]],
    ids=range(8),
)
def test_what_is_not_evidence_is_refused(text):
    with pytest.raises(EvidenceError, match="the evidence is not valid"):
        load_evidence(text)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
@example("\0\ud83d\ude00\\u003c</script>")
def test_any_text_comes_back_with_only_surrogates_spelled_out(text):
    evidence = load_evidence(dump_evidence(records.saying(text)))
    assert as_record(evidence) == records.saying(text.encode("utf-8", "backslashreplace").decode())


def test_the_published_schema_is_current():
    regenerate = "python -m adbgate.reports.evidence > docs/schemas/evidence.schema.json"
    assert SCHEMA.read_text() == json_schema(), f"run: {regenerate}"


def test_the_schema_accepts_what_is_written_and_refuses_unknown_keys():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    validator.validate(json.loads(dump_evidence(records.saying("text"))))
    assert not validator.is_valid(json.loads(edited("checks.0.extra", 1)))


def keys_of(value: object, place: str = "") -> set[str]:
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, place)}
    if not isinstance(value, dict) or place in (".suite.files", ".devices.build"):
        return {place}
    return {key for name, item in value.items() for key in keys_of(item, f"{place}.{name}")}


def test_a_record_that_fills_no_later_field_has_only_the_keys_of_format_1():
    released = json.loads((SCHEMA.parents[2] / "tests/formats/v1/evidence.json").read_bytes())
    document = json.loads(dump_evidence(records.passing()))
    assert document["format_version"] == 1
    assert keys_of(document) <= keys_of(released) | {".chain"}


def test_a_record_that_fills_a_later_field_is_of_that_format_and_comes_back():
    record = records.passing()
    record.checks[3].properties = [Property(name="boot_ms", value="4321")]
    evidence = load_evidence(dump_evidence(record))
    assert (evidence.format_version, as_record(evidence)) == (2, record)
