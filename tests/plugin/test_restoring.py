"""When values go back, in whole runs."""

import os
import re
import signal
import time

import pytest

from adbgate._util.interrupts import ECHO_SECONDS
from adbgate_fake import Fault
from support.runs import ADBGATE, PYTEST, VERIFY, finish, wait_until

WORKERS = "-pxdist.plugin", "-n1"
PUT_BACK = 'changed: set_setting global a = "1", which was unset: put back'
SETS_AND_WAITS = """
import time

def test_a(device):
    device.set_setting("global", "a", "1")
    device.set_setting("global", "a", "2")
    device.shell("echo ready")
    time.sleep(100)
"""


def settings(project):
    return project.device.settings


def started(project, *args, command=VERIFY):
    project.write({"test_a.py": SETS_AND_WAITS})
    process = project.start(*command, "test_a.py", *args)
    wait_until(lambda: "echo ready" in project.device.commands)
    return process


def killed(project):
    process = started(project)
    os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    assert settings(project) == {"global.a": "2"}


def test_a_value_lasts_as_long_as_the_test_or_fixture_that_set_it(project):
    tests = """
        import pytest

        def value(device):
            return device.setting("global", "a")

        @pytest.fixture(scope="class")
        def shared(device):
            device.set_setting("global", "a", "fixture")
            yield
            assert value(device) == "fixture" or value(device) == "last"

        class TestShared:
            def test_fails(self, device, shared):
                device.set_setting("global", "a", "test")
                assert value(device) == "other"

            def test_has_the_fixtures(self, device, shared):
                assert value(device) == "fixture"
                device.set_setting("global", "a", "last")

        def test_has_none(device):
            assert value(device) is None
    """
    project.write({"test_a.py": tests})
    run = project.verify("test_a.py").ends("FAIL")
    run.shows("FAIL  test_a.py::TestShared::test_fails failed: assert 'test'", "SUMMARY PASS=5 FAIL=1 SKIP=0")
    run.shows('changed: set_setting global a = "fixture", which was unset: put back')


@pytest.mark.exhaustive
@pytest.mark.parametrize("workers", [(), WORKERS], ids=["alone", "workers"])
@pytest.mark.parametrize("method", ["signal", "thread"])
def test_a_value_goes_back_after_a_timeout(project, method, workers):
    limit = "-ppytest_timeout", "--timeout=3", f"--timeout-method={method}"
    finish(started(project, *limit, *workers)).ends("FAIL").shows(PUT_BACK)
    assert settings(project) == {}


@pytest.mark.exhaustive
def test_plain_pytest_reports_its_changes_before_a_timeout_s_thread_ends_it(project):
    finish(started(project, "-ppytest_timeout", "--timeout=3", "--timeout-method=thread", command=PYTEST))
    assert (project.reported(), settings(project)) == ("FAIL", {})
    changes = [(change["action"], change["outcome"]) for change in project.evidence()["changes"]]
    assert changes == [(f"set_{what}", "put back") for what in ("property", "log_size", "setting", "setting")]


@pytest.mark.parametrize(
    ("command", "number", "send"),
    [
        (VERIFY, signal.SIGINT, os.killpg),
        (VERIFY, signal.SIGHUP, os.killpg),
        (VERIFY, signal.SIGQUIT, os.kill),
        (PYTEST, signal.SIGQUIT, os.killpg),
        ((*VERIFY, *WORKERS), signal.SIGTERM, os.kill),
        ((*VERIFY, *WORKERS), signal.SIGHUP, os.killpg),
        ((*PYTEST, *WORKERS), signal.SIGTERM, os.kill),
    ],
)
@pytest.mark.exhaustive
def test_a_value_goes_back_after_a_signal(project, command, number, send):
    process = started(project, command=command)
    send(process.pid, number)
    finish(process).ends("INCOMPLETE").shows(PUT_BACK)
    assert settings(project) == {}


@pytest.mark.exhaustive
@pytest.mark.parametrize("workers", [(), WORKERS], ids=["alone", "workers"])
def test_a_second_signal_from_a_ci_server_does_not_cut_the_putting_back_short(project, workers):
    process = started(project, *workers)
    project.device.add_fault(Fault(command="^settings put", kind="delay", delay=2.5))
    process.send_signal(signal.SIGINT)
    wait_until(lambda: project.device.commands.count("settings put --user 0 global a 1") == 2)
    time.sleep(ECHO_SECONDS + 0.2)
    os.killpg(process.pid, signal.SIGTERM)
    finish(process).ends("INCOMPLETE").shows(PUT_BACK)


def test_a_worker_ends_with_its_run(project):
    """The worker holds the run's output open, so `finish` would wait for it."""
    process = started(project, *WORKERS)
    process.kill()
    finish(process)
    assert settings(project) == {"global.a": "2"}
    project.verify().ends("PASS")
    assert settings(project) == {}


def test_the_changes_of_a_worker_that_was_killed_are_in_the_report(project):
    tests = """
        import os

        def test_a(device):
            device.press("HOME")
            os.kill(os.getpid(), 9)

        def test_b(device):
            device.press("BACK")
    """
    project.write({"test_a.py": tests})
    project.verify("test_a.py", *WORKERS).ends("INCOMPLETE").shows("changed: press KEYCODE_HOME: done")


def test_the_next_run_puts_back_what_a_killed_one_left_and_its_recording_replays(project):
    killed(project)
    project.verify("--record=a.json").ends("PASS").shows(
        "changed: set_setting global a, which an earlier run left: put back"
    )
    assert settings(project) == {}
    assert "changed:" not in project.verify().ends("PASS").stdout
    project.verify("--replay=a.json").ends("PASS")


def test_the_next_run_says_what_it_could_not_put_back_until_someone_has(project):
    killed(project)
    project.device.add_fault(Fault(command="^settings delete", kind="error"))
    for _ in range(2):
        project.verify().ends("INCOMPLETE").shows("SKIP  global a was not put back: an earlier run left it")
    assert project.run(*ADBGATE, "restore").lines[-1] == "RESTORE FAILED"
    settings(project).clear()
    project.verify().ends("PASS")


def test_a_value_that_someone_has_set_since_is_left_alone(project):
    killed(project)
    settings(project)["global.a"] = "theirs"
    project.verify().ends("PASS")
    assert settings(project) == {"global.a": "theirs"}


@pytest.mark.parametrize(("option", "then"), [((), {}), (("--forget",), {"global.a": "2"})])
@pytest.mark.exhaustive
def test_the_way_out_that_the_line_gives_works(project, option, then):
    killed(project)
    project.device.properties["ro.build.fingerprint"] = "another"
    way_out = re.search("adbgate (restore .*)", project.verify().ends("INCOMPLETE").stdout)[1]
    run = project.run(*ADBGATE, *way_out.split(), *option)
    # The setting, and the log's two limits.
    assert (run.status, run.lines[-1], len(run.lines), settings(project)) == (0, "RESTORE OK", 4, then)
    project.verify().ends("PASS")


def test_a_run_that_a_test_starts_sees_that_test_s_values(project):
    test = f"""
        import subprocess

        def test_a(device):
            device.set_setting("global", "a", "1")
            subprocess.run({[*VERIFY, "--report-dir=inner"]}, check=True)
            assert device.setting("global", "a") == "1"
    """
    project.write({"test_a.py": test})
    project.verify("test_a.py").ends("PASS")
