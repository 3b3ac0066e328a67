import datetime
import json
import shlex

import pytest
from pydantic import ValidationError

from adbgate.android.app_functions import (
    AppFunction,
    Execution,
    app_function,
    parse_execution,
    parse_help,
    parse_list,
)
from adbgate.model.errors import Garbled, Unobservable
from adbgate.session.query import Answer
from adbgate.spec.kinds.app_function import AppFunctionCheck
from fakes import BREAKAGES, served

HELP = "  help\n  list-app-functions\n  execute-app-function\n"
LIST = '{"a.b": [{"AppFunctionStaticMetadata-a.b": {"functionId": ["create"]}, "Other": {}}]}'
DEEP = Answer(b"[" * 100_000)


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (parse_help, Answer(b"  help\n", b"died\n")),
        (parse_help, Answer(b"  help\n  list")),
        (parse_list, DEEP),
        (parse_list, Answer(b"{}", b"died\n")),
        (parse_list, Answer(b'{"a": {}}')),
        (parse_list, Answer(b'{"a": [{}, "x"]}')),
        (parse_execution, Answer(b"{}", b"", 255)),
        (parse_execution, Answer(b'{"a": [], "b": 1}')),
    ],
)
def test_a_nearly_right_answer_is_garbled(parse, answer):
    with pytest.raises(Garbled):
        parse(answer)


def test_an_error_is_told_from_an_empty_return():
    assert (Execution("Timed out").returned, parse_execution(Answer(b'{"a": null}')).returned) == (None, [])


def test_a_build_without_the_commands_lists_nothing(answering):
    with pytest.raises(Unobservable, match="cannot be listed"):
        app_function(answering({"app_function help": "No shell command implementation.\n"}), "a.b", "f")


def test_an_unpublished_function_is_not_enabled_and_points_to_its_neighbour(answering):
    probe = answering({"app_function help": HELP, "list-app-functions": LIST})
    assert (app_function(probe, "a.b", "create").published, probe.evidence.likely_causes) == (True, [])
    assert app_function(probe, "a.b", "creat").enabled is False
    assert "create" in " ".join(probe.evidence.likely_causes[0](probe))


def test_a_parameter_that_json_cannot_hold_is_not_sent(answering):
    function = AppFunction("a.b", "create", True, answering({"app_function help": HELP}))
    with pytest.raises(ValueError, match="not JSON compliant"):
        function.execute({"a": float("nan")})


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
        (OLDER, {}, f"SKIP published, but may or may not be enabled: {LACKS} is-enabled`"),
        (OLDER, RUN, RETURNED),
        (
            {"app_function_commands": ["list-app-functions"]},
            RUN,
            f"SKIP cannot be executed: {LACKS} execute-app-function`",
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
        (says("list", '{"org.example.notes": ['), {"absent": True}, "expected a JSON object"),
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


def test_parameters_reach_the_device_as_one_word():
    parameters, sent = {"title": 'it\'s $(reboot) "é"\n'}, []
    with served(BASE) as bench:
        bench.transport.before_send = sent.append
        assert bench.device().app_function(**NOTES).execute(parameters).error is None
    assert json.loads(shlex.split(sent[-1])[8]) == parameters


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


def test_an_execution_is_true_only_after_a_normal_return():
    assert (bool(Execution(None)), bool(Execution("Timed out"))) == (True, False)


def test_the_query_outlasts_the_devices_own_timeout():
    with served(BASE, query_timeout=40) as bench:
        bench.device().app_function(**NOTES).execute({})
    command, deadline = bench.transport.deadlines[-1]
    assert (command.endswith("--timeout-duration 30"), deadline) == (True, 70)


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
