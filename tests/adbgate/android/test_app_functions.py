import json
import shlex

import pytest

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
from support.fakes import served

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


def test_parameters_reach_the_device_as_one_word():
    parameters, sent = {"title": 'it\'s $(reboot) "é"\n'}, []
    with served(BASE) as bench:
        bench.transport.before_send = sent.append
        assert bench.device().app_function(**NOTES).execute(parameters).error is None
    assert json.loads(shlex.split(sent[-1])[8]) == parameters


def test_an_execution_is_true_only_after_a_normal_return():
    assert (bool(Execution(None)), bool(Execution("Timed out"))) == (True, False)


def test_the_query_outlasts_the_devices_own_timeout():
    with served(BASE, query_timeout=40) as bench:
        bench.device().app_function(**NOTES).execute({})
    command, deadline = bench.transport.deadlines[-1]
    assert (command.endswith("--timeout-duration 30"), deadline) == (True, 70)
