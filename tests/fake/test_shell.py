import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adbgate_fake.shell.syntax import NotModelled, parse


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("echo 'a  b' \"c \\\"d\\\"\" e\\ f ''", ('a  b c "d" e f \n', "", 0)),
        ("echo '$(reboot); *'", ("$(reboot); *\n", "", 0)),
        ("false; echo $? \"$?\" '$?'", ("1 1 $?\n", "", 0)),
        ("false && echo no || echo yes", ("yes\n", "", 0)),
        ("true || echo no && echo yes", ("yes\n", "", 0)),
        ("echo a\nfalse # comment", ("a\n", "", 1)),
        ("exit 7; echo no", ("", "", 7)),
        ("echo a >/dev/null; echo b >&2", ("", "b\n", 0)),
        ("cat /x 2>&1 >/dev/null", ("cat: /x: No such file or directory\n", "", 1)),
        ("cat /x > /dev/null 2>&1", ("", "", 1)),
        ("frob", ("", "/system/bin/sh: frob: inaccessible or not found\n", 127)),
    ],
)
def test_modelled_syntax_behaves_like_a_shell(serve, line, answer):
    assert serve().shell(line) == answer


@pytest.mark.parametrize(
    "rest",
    [
        "a | cat",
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
def test_other_syntax_fails_and_runs_nothing(serve, rest):
    stdout, stderr, status = serve().shell(f"echo first; echo {rest}")
    assert (stdout, status) == ("", 99)
    assert stderr.startswith("fake device: not modelled: ")


def test_the_hosts_files_are_out_of_reach(serve, tmp_path):
    (tmp_path / "private").write_text("text")
    client = serve()
    assert client.shell(f"cat {tmp_path}/private")[::2] == ("", 1)
    assert client.shell(f"touch {tmp_path}/made")[2] == 127
    assert client.shell(f"echo a >{tmp_path}/made")[2] == 99
    assert not (tmp_path / "made").exists()


def test_commands_are_kept_as_received(serve):
    client = serve()
    client.shell("echo  'a'; true")
    assert client.device.commands == ["echo  'a'; true"]


@pytest.mark.parametrize(
    ("canned", "line", "stdout"),
    [
        ({"run": 'cmd sidebar "a b"'}, "cmd sidebar 'a b'", "canned"),
        ({"run": "echo a"}, "echo ab", "ab\n"),
        ({"matches": "^echo a"}, "echo ab; echo c", "cannedc\n"),
        ({"run": "dumpsys | grep a"}, "dumpsys | grep a", "canned"),
        ({"run": "false; false"}, "false; false", "canned"),
    ],
)
def test_a_canned_answer_replaces_the_commands_own(serve, canned, line, stdout):
    assert serve({"commands": [canned | {"stdout": "canned"}]}).out(line) == stdout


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
