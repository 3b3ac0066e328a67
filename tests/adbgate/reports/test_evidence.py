import json
from dataclasses import fields
from pathlib import Path

import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from adbgate._util.stored import Unusable
from adbgate.model.record import Record, Result, Status
from adbgate.model.verdict import decide
from adbgate.reports.evidence import json_schema, load_evidence
from support import records
from support.records import as_evidence

SCHEMA = Path(__file__).parents[3] / "docs/schemas/evidence.schema.json"


def edited(place: str, value: object) -> str:
    document = json.loads(as_evidence(records.failing()))
    *parents, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    holder = document
    for key in parents:
        holder = holder[key]
    holder[last] = value
    return json.dumps(document)


def as_record(evidence: Record) -> Record:
    return Record(**{field.name: getattr(evidence, field.name) for field in fields(Record)})


def test_version_result_source_and_checks_come_first():
    document = json.loads(as_evidence(records.failing()))
    assert list(document.items())[:3] == [("format_version", 3), ("result", "FAIL"), ("source", "device")]
    assert list(document)[3] == "checks"


def test_loaded_evidence_is_the_record_with_its_real_types():
    evidence = load_evidence(as_evidence(records.failing()).encode())
    assert as_record(evidence) == records.failing()
    assert evidence.checks[2].status is Status.FAIL
    assert evidence.result is decide(evidence).result is Result.FAIL


def test_an_edited_result_changes_no_verdict_and_is_not_written_again():
    evidence = load_evidence(edited("result", "PASS"))
    assert decide(evidence).result is Result.FAIL
    assert json.loads(as_evidence(evidence))["result"] == "FAIL"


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
        ("format_version", 4, "format_version 4, .* upgrade adbgate"),
        ("commands.0.same_output_as", "gone", "the same_output_as of command .* is wrong"),
        ("commands.1.same_output_as", f"{records.SERIAL}/boot", "the same_output_as of command .* is wrong"),
        ("checks", [1] * 10, "and 7 more$"),
    ],
)
def test_unknown_keys_and_wrong_values_are_refused_by_place(place, value, message):
    with pytest.raises(Unusable, match=message):
        load_evidence(edited(place, value))


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", "null", b"\xff", "\ud800", "[" * 10_000, as_evidence(records.passing())[:-3]],
    ids=range(8),
)
def test_what_is_not_evidence_is_refused(text):
    with pytest.raises(Unusable, match="the evidence is not valid"):
        load_evidence(text)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
@example("\0\ud83d\ude00\\u003c</script>")
def test_any_text_comes_back_with_only_surrogates_spelled_out(text):
    evidence = load_evidence(as_evidence(records.saying(text)))
    assert as_record(evidence) == records.saying(text.encode("utf-8", "backslashreplace").decode())


def test_the_published_schema_is_current():
    regenerate = "python -m adbgate.reports.evidence > docs/schemas/evidence.schema.json"
    assert SCHEMA.read_text() == json_schema(), f"run: {regenerate}"


def test_the_schema_accepts_what_is_written_and_refuses_unknown_keys():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    validator.validate(json.loads(as_evidence(records.saying("text"))))
    assert not validator.is_valid(json.loads(edited("checks.0.extra", 1)))


def test_an_empty_list_is_not_read_back_as_none():
    record = records.passing()
    record.suite.loaded = []
    assert load_evidence(as_evidence(record)).suite.loaded == []


def test_an_answer_is_stored_once_and_comes_back_for_every_command():
    record = records.passing(("a", "b"))
    answer = "a long list of services\n" * 10
    for command in record.commands[:-1]:
        command.stdout = answer
    record.commands[1].stderr = "a warning"
    text = as_evidence(record)
    stored = json.loads(text)["commands"]
    assert [command.get("same_output_as") for command in stored] == [None, None, *["a/boot"] * 9, None]
    assert ["stdout" in command for command in stored] == [True, True, *[False] * 9, True]
    jsonschema.validate(json.loads(text), json.loads(json_schema()))
    evidence = load_evidence(text)
    assert as_record(evidence) == record
    assert evidence.commands[0].stdout is evidence.commands[-2].stdout
