"""A test's default limit, and pytest-timeout's own settings beside it."""

import pytest

from adbgate._util.interrupts import GRACE
from support.runs import PYTEST, VERIFY, sampled

SHORT_DEFAULT = (
    "import pytest_adbgate.deadlines as deadlines\ndeadlines.DEFAULT_SECONDS, deadlines.QUERY_TIMEOUTS = 1, 0"
)
TESTS = """
    import time
    def test_long(device): device.shell("sleep 1.5", timeout=30)
    def test_endless(device):
        while True: device.shell("true", timeout=30)
    def test_hangs_afterwards(device):
        device.shell("true", timeout=600)
        time.sleep(600)
"""


@pytest.mark.exhaustive
def test_only_the_wait_itself_is_spared(project):
    spec = '[[command]]\nrun = "sleep 1.5"\ntimeout = 30'
    project.write({"s/conftest.py": SHORT_DEFAULT, "s/test_a.py": TESTS, "s/verify.toml": spec})
    project.verify("s").ends("FAIL").shows(
        "PASS  command `sleep 1.5`", "FAIL  test_a.py::test_endless", "FAIL  test_a.py::test_hangs_afterwards"
    ).shows("PASS  test_a.py::test_long")


def test_a_limit_on_the_command_line_holds_for_a_table_too(project):
    project.write({"verify.toml": '[[service]]\nname = "gone"\nwithin = 600'})
    run = project.verify("verify.toml", "-ppytest_timeout", "--timeout=1").ends("FAIL")
    assert "Timeout" in run.stdout or "timed out after 1 s" in run.stdout, str(run)


NOTES_LIMITS = """
    import os, pytest, signal
    def note(): print(round(signal.getitimer(signal.ITIMER_REAL)[0], -1), file=open("limits", "a"))
    @pytest.fixture
    def fixture():
        note(); yield; note()
    {mark}
    def test_a(device, fixture):
        note(); device.shell("true", timeout=600)
"""
SETTINGS = {
    "none": ("", "", [], {}, [300, 300, 300]),
    "mark": ("timeout(70)", "", [], {}, [70, 70, 70]),
    "func_only in a mark": ("timeout(70, func_only=True)", "", [], {}, [0, 70, 0]),
    "func_only in the ini file": ("", "timeout = 70\ntimeout_func_only = true", [], {}, [0, 70, 0]),
    "func_only alone": ("", "timeout_func_only = true", [], {}, [0, 300, 0]),
    "0 in a mark": ("timeout(0)", "timeout = 70", [], {}, [0, 0, 0]),
    "0 by keyword": ("timeout(timeout=0)", "", [], {}, [0, 0, 0]),
    "0 as an option": ("", "", ["--timeout=0"], {}, [0, 0, 0]),
    "0 in the ini file": ("", "timeout = 0", [], {}, [0, 0, 0]),
    "0 in the environment": ("", "", [], {"PYTEST_TIMEOUT": "0"}, [0, 0, 0]),
    "a mark beats 0": ("timeout(70)", "timeout = 0", [], {}, [70, 70, 70]),
}


@pytest.mark.parametrize("name", sampled(SETTINGS, "func_only in a mark", "0 as an option"))
def test_pytest_timeouts_settings_hold_in_setup_call_and_teardown(project, name):
    mark, ini, words, env, limits = SETTINGS[name]
    test = NOTES_LIMITS.format(mark=mark and f"@pytest.mark.{mark}")
    project.write({"pytest.ini": f"[pytest]\n{ini}", "test_a.py": test})
    project.verify("test_a.py", "-ppytest_timeout", *words, env=env).ends("PASS")
    assert list(map(float, (project.path / "limits").read_text().split())) == limits


@pytest.mark.exhaustive
def test_a_timeout_of_0_holds_for_a_table_that_waits(project):
    conftest = "def pytest_timeout_set_timer(): open('armed', 'w')"
    project.write({"conftest.py": conftest, "verify.toml": '[[service]]\nname = "sidebar"\nwithin = 5'})
    project.pytest("verify.toml", "-ppytest_timeout", env={"PYTEST_TIMEOUT": "0"}).ends("PASS")
    assert not (project.path / "armed").exists()
    project.pytest("verify.toml", "-ppytest_timeout").ends("PASS")
    assert (project.path / "armed").exists()


SLOW_DEBUGGER = """
    import pdb, time
    class Slow(pdb.Pdb):
        def cmdloop(self):
            time.sleep({pause})
            self.onecmd("continue")
"""
PAUSES = {
    "breakpoint": ("breakpoint()", []),
    "another debugger": ("import slow; slow.Slow().set_trace()", []),
    "trace": ("pass", ["--trace", "-k", "test_a"]),
    "thread method": ("breakpoint()", ["--timeout-method=thread"]),
}


def paused(project, command, line, *words, pause=0.4):
    test = f"import pytest\n@pytest.mark.timeout(0.3)\ndef test_a(device):\n  {line}\n  device.shell('true')"
    project.write({"test_a.py": test, "slow.py": SLOW_DEBUGGER.format(pause=pause)})
    return project.run(*command, "test_a.py", "-ppytest_timeout", "--pdbcls=slow:Slow", *words)


@pytest.mark.parametrize("name", sampled(PAUSES, "breakpoint"))
def test_a_pause_in_a_debugger_is_no_timeout(project, name):
    line, words = PAUSES[name]
    paused(project, PYTEST, line, *words).shows("PASS  test_a.py::test_a")


@pytest.mark.exhaustive
def test_a_pause_is_a_timeout_where_debuggers_are_ignored(project):
    paused(project, PYTEST, "breakpoint()", "--timeout-disable-debugger-detection").ends("FAIL")


@pytest.mark.exhaustive
@pytest.mark.parametrize(("line", "verdict"), [("breakpoint()", "PASS"), ("assert False", "FAIL")])
def test_the_parent_lets_a_debugger_pause_without_a_terminal(project, line, verdict):
    run = paused(project, VERIFY, line, "--pdb", pause=GRACE + 1.5).ends(verdict)
    assert "timed out" not in run.stdout
    assert project.evidence()["finished_at"]


def test_a_failed_subtest_does_not_end_the_limit(project):
    test = """
        import signal
        def test_a(device, subtests):
            with subtests.test(): assert False
            print(signal.getitimer(signal.ITIMER_REAL)[0], file=open("left", "w"))
    """
    project.write({"test_a.py": test})
    project.verify("test_a.py").ends("FAIL")
    assert 250 < float((project.path / "left").read_text()) < 300
