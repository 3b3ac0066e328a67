import pytest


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
def test_a_canned_answer_replaces_the_commands_own(connect_to_fake, canned, line, stdout):
    assert connect_to_fake({"commands": [canned | {"stdout": "canned"}]}).out(line) == stdout
