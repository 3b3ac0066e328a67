import pytest

from adbgate.spec.kinds.command import CommandCheck
from support.fakes import BREAKAGES

STATUS = {"commands": [{"run": "status", "stdout": "not ready\nv2\n", "stderr": "slow\n", "status": 3}]}
RUN = {"run": "status", "exit_code": 3}


@pytest.mark.parametrize(
    ("table", "line"),
    [
        (RUN, "PASS exited 3"),
        ({"run": "status"}, "FAIL gave exit status 3, expected exit status 0"),
        ({"run": "nothing", "stdout_lacks": "x"}, "FAIL query failed: the command did not run in full"),
        ({"run": "nothing", "exit_code": 127}, "PASS"),
        ({"run": "nothing | grep x", "exit_code": 1}, "FAIL query failed"),
        ({"run": "dumpsys fan", "stdout_lacks": "x"}, "FAIL query failed"),
        ({"run": "dumpsys fan", "stderr_matches": "Can't find service"}, "PASS"),
        ({"run": "dumpsys fan 2>&1", "stdout_equals": "Can't find service: fan"}, "PASS"),
        ({"run": "dumpsys fan 2>&1", "stdout_matches": "fan"}, "FAIL query failed"),
        ({**RUN, "stdout_equals": "not ready\nv2"}, "PASS exited 3 with the expected output"),
        ({**RUN, "stdout_equals": ""}, "FAIL gave"),
        ({**RUN, "stdout_matches": "^v2$", "stderr_matches": "slow"}, "PASS"),
        ({**RUN, "stdout_matches": "^ready"}, "FAIL gave"),
        ({**RUN, "stdout_matches": "^$"}, "FAIL gave"),
        ({**RUN, "stdout_lacks": "not"}, "FAIL gave"),
        ({**RUN, "stdout_lacks": "slow"}, "PASS"),
        ({**RUN, "stderr_matches": "v2"}, 'FAIL gave "slow'),
        ({"run": ["echo", "$(reboot)", "a'b"], "stdout_equals": "$(reboot) a'b"}, "PASS"),
    ],
)
def test_the_line(serve, table, line):
    check = serve(STATUS).check(CommandCheck, **table)
    assert f"{check.status} {check.message}".startswith(line)


@pytest.mark.parametrize("how", ["drop", "hang"])
def test_a_command_without_its_exit_status_is_a_failed_query(serve, how):
    bench = serve()
    bench.break_query("true", how)
    assert bench.check(CommandCheck, run="true").cause == BREAKAGES[how]


def test_a_command_that_fails_shows_what_it_printed(serve):
    bench = serve({"commands": [{"run": "check", "stdout": "one\n\ntwo\n", "stderr": "why\n", "status": 1}]})
    assert bench.check(CommandCheck, run="check").details == ["one", "two", "why"]
