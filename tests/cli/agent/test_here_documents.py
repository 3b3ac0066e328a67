"""Here-documents with more on their line. In the scripts that bash runs, `adb` is a function that prints."""

import itertools
import subprocess

import pytest

from adbgate_cli.agent.guard import why_blocked

LINES = [
    "cat OPERATOR; COMMAND",
    "cat OPERATOR ; COMMAND; echo 'a;b' \"$(pwd)\" ${HOME}",
    "cat OPERATOR >f 2>&1; COMMAND",
    "cat OPERATOR>f && COMMAND",
    "cat OPERATOR|wc -l; COMMAND",
    "cat OPERATOR && echo ';' \\; && COMMAND; true",
    "cat OPERATOR & COMMAND; wait",
    "(cat OPERATOR); COMMAND",
    "{ cat OPERATOR; COMMAND; }",
    "if cat OPERATOR; then COMMAND; fi",
    "for a in b; do cat OPERATOR; COMMAND; done",
    "case a in a) cat OPERATOR;; esac; COMMAND",
    "COMMAND; cat OPERATOR;",
    "cat <<A; COMMAND; cat OPERATOR; true\nadb root\nA",
    "echo '<<E; x'\ncat OPERATOR; COMMAND",
]
OPERATORS = ["<<'E'", "<<E", '<<-"E"', "<< \\E"]


def script(line, operator, command, body="adb root; it's text"):
    return f"{line}\n{body}\nE\necho end\n".replace("OPERATOR", operator).replace("COMMAND", command)


@pytest.mark.parametrize("line", LINES)
def test_the_commands_on_the_line_are_judged_and_the_body_is_text(line):
    for operator in OPERATORS:
        assert why_blocked(script(line, operator, "adb -s a root")) is None
        assert why_blocked(script(line, operator, "adb reboot")).startswith("`adb reboot` may change")


@pytest.mark.parametrize(
    "text",
    [
        "bash <<'E'; true\nadb root\nE\n",
        "cat <<E|sh\nadb root\nE\n",
        "cat <<E; true\n$(adb root)\nE\n",
        "cat <<E; true\nx\nE\nadb root\n",
        "cat <<E; adb root\nx\nE;\n",
        "cat <<E; echo 'a\nE\n'; adb root\nx\nE\n",
        "cat <<E; true \\\n; adb root\nx\nE\n",
        "cat <<E; adb devices\nno end\n",
        "echo $((1 <<E)); true\nadb root\nE\n",
        "cat <<E\n E\n'\nE\nadb root\n#'\n",
        "cat <<E; true\n\tE\n'\nE\nadb root\n#'\n",
        "cat <<E\nE '\nE\nadb root\n#'\n",
        "true # <<E; x\nadb root\nE\n",
    ],
)
def test_no_command_hides_behind_one(text):
    assert why_blocked(text)


@pytest.mark.parametrize(
    "text",
    ["cat <<-E\n\tadb root\n\tE", "echo \"$(cat <<'E'\nadb root\nE\n)\"", "cat <<E\nadb root\nan E\nE\n"],
)
def test_a_body_that_ends_plainly_is_text(text):
    assert why_blocked(text) is None


@pytest.mark.exhaustive
def test_whatever_bash_would_run_is_denied(tmp_path):
    lines = [*LINES, "cat OPERATOR; echo 'a\nE\n'; COMMAND", "cat OPERATOR # ; COMMAND", "echo 'OPERATOR; a'"]
    bodies = ["adb root", "$(adb root)", "E;\nadb root", "\tE\nadb root", "a\\\nE\nadb root", "E \nadb root"]
    for parts in itertools.product(lines, OPERATORS, ["true", "adb root"], bodies):
        text = script(*parts)
        argv = ["/bin/bash", "-c", f"adb() {{ echo ran-it >&3; }}; exec 3>&1\n{text}"]
        ran = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
        assert why_blocked(text) or "ran-it" not in ran, text
