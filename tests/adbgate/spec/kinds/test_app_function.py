import datetime
import json

import pytest
from pydantic import ValidationError

from adbgate.spec.kinds.app_function import AppFunctionCheck
from support.fakes import BREAKAGES, served

BASE = {"extends": "appfunctions/healthy"}
NOTES = {"package": "org.example.notes", "function": "org.example.notes.Notes#create"}
KEY = "/".join(NOTES.values())
RUN = {"parameters": {}}
NOTE = '[{"done": [false], "title": ["Milk"]}]'
RETURNED = f"PASS returned {NOTE}"
OFF = {"app_functions": {KEY: {"enabled": False}}}
OLDER = {"app_function_commands": ["list-app-functions", "execute-app-function"]}
LACKS = "this build has no `cmd app_function"


def says(sub_command, stdout):
    return {"commands": [{"matches": f".*app_function {sub_command}.*", "stdout": stdout}]}


def outcome(profile, table):
    with served(BASE | profile) as bench:
        line = bench.check(AppFunctionCheck, **NOTES | table)
    return f"{line.status} {line.message}"


@pytest.mark.parametrize(
    ("profile", "table", "expected"),
    [
        ({}, {}, "PASS published and enabled"),
        ({}, {"function": "org.example.notes.Notes#cr"}, "FAIL not published"),
        ({}, {"package": "org.example", "absent": True}, "PASS not published, as expected"),
        (OFF, {}, "FAIL disabled, expected enabled"),
        (OFF, {"enabled": False}, "PASS published and disabled"),
        (
            OLDER,
            {},
            f"SKIP published, but may or may not be enabled: {LACKS} is-enabled`;"
            " leave the check out there with only_if",
        ),
        (OLDER, RUN, RETURNED),
        (
            {"app_function_commands": ["list-app-functions"]},
            RUN,
            f"SKIP cannot be executed: {LACKS} execute-app-function`; leave the check out there with only_if",
        ),
        (
            {"services": {"app_function": False}},
            {"absent": True},
            "FAIL unavailable: the service app_function is not registered",
        ),
        ({}, RUN | {"returns": {"title": "Milk", "done": [False]}}, RETURNED),
        ({}, RUN | {"returns": []}, f"FAIL returned {NOTE}, expected []"),
        (
            {},
            RUN | {"returns": {"title": "Milk", "done": 0}},
            f"FAIL returned {NOTE}, expected {NOTE.replace('false', '0')}",
        ),
        ({}, RUN | {"result_matches": r'"title": \["Milk"\]'}, RETURNED),
        (says("execute", "Timed out\n"), RUN, "FAIL failed: Timed out"),
    ],
)
def test_the_line(profile, table, expected):
    assert outcome(profile, table) == expected


@pytest.mark.parametrize(
    ("profile", "table", "words"),
    [
        (OLDER | OFF, RUN, "Error executing app function: the function is disabled"),
        ({}, RUN | {"result_matches": "Bread"}, "expected a match for /Bread/"),
        (says("is-enabled", "Error checking app function state: x\n"), {"enabled": False}, "Error checking"),
        (says("is-enabled", "Timed out\ntrue\n"), {}, "Timed out"),
        (says("list", '{"org.example.notes": ['), {"absent": True}, "expected JSON"),
        (says("list", '{"a": [{"AppFunctionStaticMetadata-a": {}}]}'), {"absent": True}, "no functionId"),
        (says("execute", '{"error": "no"}'), RUN, "expected a list for each value"),
    ],
)
def test_a_bad_answer_fails_and_says_why(profile, table, words):
    line = outcome(profile, table)
    assert line.startswith("FAIL ")
    assert words in line


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize("sub_command", ["help", "list", "is-enabled", "execute"])
def test_a_broken_query_fails(sub_command, how):
    with served(BASE) as bench:
        bench.break_query(f"app_function {sub_command}", how)
        line = bench.check(AppFunctionCheck, **NOTES, **RUN)
    assert (line.status, line.cause) == ("FAIL", BREAKAGES[how])


def test_only_an_execution_acts():
    assert (AppFunctionCheck(**NOTES).acts, AppFunctionCheck(**NOTES, **RUN).acts) == (False, True)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"absent": True}, "needs both"),
        ({"package": "a.b"}, "needs both"),
        ({"function": "f"}, "needs both"),
        (NOTES | {"result_matches": "a"}, "'result_matches' needs 'parameters'"),
        (NOTES | {"timeout": 1}, "'timeout' needs 'parameters'"),
        (NOTES | {"parameters": {"a": float("nan")}}, "cannot hold a date"),
        (NOTES | {"parameters": {"a": "x" * 10_000}}, "is longer than"),
        (NOTES | {"returns": 1}, "'returns' needs 'parameters'"),
        (NOTES | RUN | {"enabled": False}, "cannot go with"),
        (NOTES | {"parameters": {"on": datetime.date(2026, 1, 1)}}, "cannot hold a date"),
    ],
)
def test_a_table_that_makes_no_sense_is_refused(table, words):
    with pytest.raises(ValidationError, match=words):
        AppFunctionCheck.model_validate(table)


@pytest.mark.parametrize(
    ("returned", "wanted"),
    [
        ([1], 2),
        ([1, 2], [1, 3]),
        ([{"a": [1], "b": [2]}], {"a": 1}),
        ([{"a": [1]}], 1),
        ([1], {"a": 1}),
        ([{"a": 1}], {"a": 1}),
        ([[1]], 1),
    ],
)
def test_a_return_value_matches_whole(returned, wanted):
    printed = json.dumps({"androidAppfunctionsReturnValue": returned})
    assert outcome(says("execute", printed), RUN | {"returns": wanted}).startswith("FAIL returned")


def test_a_pattern_sees_the_result_unescaped():
    printed = json.dumps({"androidAppfunctionsReturnValue": ["é"]})
    assert outcome(says("execute", printed), RUN | {"result_matches": "é"}).startswith("PASS")


@pytest.mark.parametrize(
    ("declared", "runtime", "expected"),
    [
        (True, {"enabled": [0]}, "PASS published and enabled"),
        (True, {}, "PASS published and enabled"),
        (False, {"enabled": [1]}, "PASS published and enabled"),
        (False, {"enabled": [0]}, "FAIL disabled, expected enabled"),
        (True, {"enabled": [2]}, "FAIL disabled, expected enabled"),
        (True, {"enabled": [3]}, "SKIP published, but may or may not be enabled"),
    ],
)
def test_without_is_enabled_the_list_gives_the_state(declared, runtime, expected):
    static = {"functionId": [NOTES["function"]], "enabledByDefault": [declared]}
    joined = "AppFunctionRuntimeMetadata-a"
    listed = {NOTES["package"]: [{"AppFunctionStaticMetadata-a": static, joined: {joined: runtime}}]}
    assert outcome({"android": "16 QPR2"} | says("list", json.dumps(listed)), {}).startswith(expected)
