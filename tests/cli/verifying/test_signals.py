"""Runs that are stopped from outside, over an older PASS."""

import os
import signal
import subprocess

import pytest

from adbgate_fake import Fault
from support.runs import PYTEST, VERIFY, Project, finish, wait_until

pytestmark = [pytest.mark.cold, pytest.mark.usefixtures("older_pass")]

WAITS = """
    import os, pathlib, time, pytest
    @pytest.fixture
    def tidy():
        yield
        time.sleep(0.2)
        pathlib.Path("tidied").touch()
    def test_waits(device, tidy):
        device.shell("true")
        os.symlink(str(os.getpid()), "pid")
        while True: time.sleep(0.01)
"""


def start_waiting(project: Project, command: tuple[str, ...]) -> tuple[subprocess.Popen[str], int]:
    """Gives the process started, and the id of the one that runs the test."""
    project.write({"test_a.py": WAITS})
    process = project.start(*command, "test_a.py", "--report-dir=out")
    wait_until((project.path / "pid").is_symlink)
    return process, int(os.readlink(project.path / "pid"))


def test_killing_the_parent_leaves_incomplete_reports_and_no_child(project: Project) -> None:
    process, _ = start_waiting(project, VERIFY)
    process.kill()
    assert "RESULT" not in finish(process).stdout
    assert project.reported("out") == "INCOMPLETE"


def test_killing_the_child_is_incomplete(project: Project) -> None:
    process, child = start_waiting(project, VERIFY)
    os.kill(child, signal.SIGKILL)
    finish(process).ends("INCOMPLETE").shows("SKIP  test_a.py::test_waits not run: pytest was killed")
    assert project.reported("out") == "INCOMPLETE"


def test_killing_plain_pytest_leaves_incomplete_reports(project: Project) -> None:
    process, _ = start_waiting(project, PYTEST)
    process.kill()
    finish(process)
    assert project.reported("out") == "INCOMPLETE"


@pytest.mark.parametrize(
    ("command", "number", "whole_group"),
    [(VERIFY, signal.SIGINT, True), (VERIFY, signal.SIGTERM, False), (PYTEST, signal.SIGTERM, False)],
    ids=["ctrl-c", "sigterm", "plain pytest"],
)
def test_a_stop_signal_is_incomplete_and_lets_fixtures_tidy_up(
    project: Project, command: tuple[str, ...], number: int, whole_group: bool
) -> None:
    process, _ = start_waiting(project, command)
    (os.killpg if whole_group else os.kill)(process.pid, number)
    finish(process).ends("INCOMPLETE").shows("SKIP  test_a.py::test_waits not run: interrupted")
    assert project.reported("out") == "INCOMPLETE"
    assert (project.path / "tidied").exists()


def test_ctrl_c_ends_a_hung_query(project: Project) -> None:
    project.device.add_fault(Fault(command="^service", kind="hang"))
    process = project.start(*VERIFY, "--query-timeout=600")
    wait_until(lambda: "service check sidebar" in project.device.commands)
    os.killpg(process.pid, signal.SIGINT)
    finish(process).ends("INCOMPLETE")
    assert project.reported() == "INCOMPLETE"


def test_killing_the_parent_of_the_five_checks_leaves_no_child_either(project: Project) -> None:
    project.device.add_fault(Fault(command="^service", kind="hang"))
    process = project.start(*VERIFY, "--query-timeout=600")
    wait_until(lambda: "service check sidebar" in project.device.commands)
    process.kill()
    assert "RESULT" not in finish(process).stdout
    assert project.reported() == "INCOMPLETE"


def test_a_spec_whose_own_kind_ends_the_process_is_incomplete(project: Project) -> None:
    kind = """
        import os
        from adbgate import Kind
        class Quits(Kind):
            def subject(self): return "quits"
            def check(self, device): os._exit(0)
    """
    project.write({"quits.py": kind, "verify.toml": 'kinds = ["quits.py"]\n[[quits]]'})
    project.verify("verify.toml").ends("INCOMPLETE").shows("SKIP  quits not run")


def test_a_swallowed_interrupt_is_still_incomplete(project: Project) -> None:
    test = """
        import contextlib, signal
        def test_swallows(device):
            with contextlib.suppress(BaseException): signal.raise_signal(signal.SIGTERM)
    """
    project.write({"test_a.py": test})
    project.pytest().ends("INCOMPLETE")
