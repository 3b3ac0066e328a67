"""When values go back, in whole runs."""

import os
import signal

import pytest

from adbgate.adb.address import Server, Target
from adbgate.adb.shared_files import shared_file
from adbgate_fake import Fault
from runs import VERIFY, finish, wait_until

SETS_AND_WAITS = """
import time

def test_a(device):
    device.set_setting("global", "a", "1")
    device.set_setting("global", "a", "2")
    device.shell("echo ready")
    time.sleep(50)
"""


def settings(project):
    return project.device.profile.settings


def started(project, *args):
    project.write({"test_a.py": SETS_AND_WAITS})
    process = project.start(*VERIFY, "test_a.py", *args)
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


def test_a_value_goes_back_after_a_timeout(project):
    finish(started(project, "-ppytest_timeout", "--timeout=3")).ends("FAIL")
    assert settings(project) == {}


def test_a_value_goes_back_after_ctrl_c(project):
    process = started(project)
    os.killpg(process.pid, signal.SIGINT)
    finish(process).ends("INCOMPLETE").shows('changed: set_setting global a = "1", which was unset: put back')
    assert settings(project) == {}


def test_the_next_run_puts_back_what_a_killed_one_left_and_its_recording_replays(project):
    killed(project)
    project.verify("--record=a.json").ends("PASS").shows(
        'changed: set_setting global a = "1", which an earlier run left: put back'
    )
    assert settings(project) == {}
    assert "changed:" not in project.verify().ends("PASS").stdout
    project.verify("--replay=a.json").ends("PASS")


def test_the_next_run_says_what_it_could_not_put_back_until_someone_has(project):
    killed(project)
    project.device.add_fault(Fault(command="^settings put", kind="error"))
    for _ in range(2):
        project.verify().ends("INCOMPLETE").shows(
            'SKIP  global a was not put back to "1": an earlier run left it'
        )
    settings(project).clear()
    project.verify().ends("PASS")


@pytest.mark.parametrize("since", ["someone has set it", "the build is another"])
def test_a_value_that_may_not_be_the_killed_runs_is_left_alone(project, since):
    killed(project)
    if since == "someone has set it":
        settings(project)["global.a"] = "theirs"
    else:
        project.device.properties["ro.build.fingerprint"] = "another"
        project.verify().ends("INCOMPLETE")
    before = dict(settings(project))
    project.verify().ends("PASS")
    assert settings(project) == before


def test_a_damaged_journal_is_named(project):
    target = Target("", project.device.serial, Server("127.0.0.1", project.server.port))
    journal = shared_file(target, ".left-0.json")
    journal.parent.mkdir(exist_ok=True)
    journal.write_text('{"format_version": 1, "values": [{"action": "rm"}]}')
    try:
        project.verify().ends("INCOMPLETE").shows(f"SKIP  an earlier run may have left values: {journal}")
    finally:
        journal.unlink()
