import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adbgate_fake.shell.syntax import NotModelled, parse


@pytest.mark.parametrize(
    "rest",
    [
        "a |& cat",
        "$HOME",
        "$(id)",
        "`id`",
        "*",
        "~",
        "'open",
        "a &",
        "a &&",
        "a;;",
        "a 3>/dev/null",
        "a; A=1 id",
    ],
)
def test_other_syntax_fails_and_runs_nothing(connect_to_fake, rest):
    stdout, stderr, status = connect_to_fake().shell(f"echo first; echo {rest}")
    assert (stdout, status) == ("", 99)
    assert stderr.startswith("fake device: not modelled: ")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(exclude_characters="\0"))))
def test_any_quoted_arguments_arrive_unchanged(args):
    assert [command.words for command in parse(shlex.join(["echo", *args]))] == [["echo", *args]]


@settings(derandomize=True, deadline=None)
@given(st.text("a2 \n;&|<>'\"\\$?#("))
def test_any_line_is_parsed_or_refused(line):
    try:
        commands = parse(line)
    except NotModelled:
        return
    assert all(command.words for command in commands)
