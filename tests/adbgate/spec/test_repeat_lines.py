"""A `repeat:` line, pasted into a real shell, asks the device what the check asked."""

import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from adbgate._util.console import without_ci_commands
from adbgate.adb.address import DEFAULT_SERVER, Target
from adbgate.spec.registry import bundled_kind, table_names
from faults.kind_cases import CASES
from support.fakes import line_of, opened_device
from support.records import as_markdown, as_terminal

NOT_PASSING = [(kind, case) for kind, cases in CASES.items() for case in cases if case.status != "PASS"]


def pasted(line, shell="sh"):
    """The words that `adb` gets."""
    script = f"adb() {{ printf '%s\\0' \"$@\"; }}\n{line}"
    return (
        subprocess.run([shell, "-c", script], capture_output=True, check=True)
        .stdout.decode()
        .split("\0")[:-1]
    )


@given(
    st.text(" \n\t\r'\"\\$`!%#:[]|;*a0é\x1b\u2028", min_size=1).filter(lambda text: not text.endswith("\n"))
)
@example("rm -rf scratch\ncp -r photos scratch")
@example("echo '::error::a' '##[error]'")
def test_any_command_arrives_as_it_was(command):
    line = Target("a", "a", DEFAULT_SERVER).shell_command(command)
    assert (line.isprintable(), without_ci_commands(line), "  " in line) == (True, line, False)
    assert pasted(line) == pasted(line, "bash") == ["-s", "a", "shell", command]


def test_every_kind_has_a_line_to_try():
    assert {kind for kind, _ in NOT_PASSING} == set(table_names()) - {"do"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("kind", "case"), NOT_PASSING, ids=[kind for kind, _ in NOT_PASSING])
def test_a_kind_s_line_runs_after_the_run_and_leaves_nothing(serve, kind, case):
    device = opened_device(bench := serve(case.profile))
    line = line_of(case.check(kind), bench.monitored)
    statuses = {one.command: one.status for one in bench.record().commands}
    files = dict(bench.fake.files)
    *start, command = pasted(line.repeat)
    again = device.shell(command, exit_codes=None)
    assert (start, again.exit_code) == (["-s", "fake-0", "shell"], statuses.get(command, 0))
    assert command in statuses or not again.stderr
    assert (again.stdout_bytes.decode(), bench.fake.files) == (again.stdout, files)


def test_a_long_line_is_given_whole_or_not_at_all(serve):
    bench = serve()
    bench.collector.add(bench.check(bundled_kind("command"), run="rm -r /data/local/tmp/" + "a" * 3000))
    for text in (as_terminal(bench.record()), as_markdown(bench.record())):
        assert "adb -s fake-0 shell 'rm" not in text
        assert "too long to show here" in text
