"""A user's test sees the device as it is now, and answers for what it does to it."""

import pytest

from adbgate_fake import Fault
from support.runs import Project

HARM = {
    "crash": "FAIL  crash buffer",
    "restart": "FAIL  system_server restarted during the run",
    "silent-reboot": "FAIL  device rebooted during the run",
    "reboot": "FAIL  device rebooted during the run",
}


@pytest.mark.parametrize("kind", HARM)
def test_harm_done_by_the_last_test_fails_the_run(project: Project, kind: str) -> None:
    project.device.add_fault(Fault.model_validate({"command": "^echo harm", "kind": kind}))
    project.write({"test_a.py": "def test_harms(device): device.shell('echo harm')"})
    run = project.verify("test_a.py").ends("FAIL").shows(HARM[kind], "PASS  crash buffer clean")
    assert f"FAIL={sum(line.startswith('FAIL') for line in run.checks)} " in run.lines[-2]


def test_a_reboot_through_the_fixture_is_allowed(project: Project) -> None:
    project.write({"test_a.py": "def test_reboots(device): device.reboot(timeout=20)"})
    first_boot = project.device.boot_id
    project.verify("test_a.py", "sidebar").ends("PASS").shows("SUMMARY PASS=6 ")
    assert project.evidence()["devices"][0]["boot_ids"] == [first_boot, project.device.boot_id]


def test_a_reboot_does_not_wipe_out_a_crash(project: Project, clock) -> None:
    project.device.add_fault(Fault(command="^echo harm", kind="crash"))
    project.write({"test_a.py": "def test_hides(device): device.shell('echo harm'); device.reboot()"})
    project.verify("test_a.py").ends("FAIL").shows("FAIL  crash buffer")


def test_a_users_test_always_gets_a_fresh_answer(project: Project) -> None:
    project.device.add_fault(Fault(command="^echo harm", kind="restart"))
    tests = """
        def test_asks_again(device):
            pids = device.process("system_server").pids
            assert device.getprop("sys.system_server.start_count") == "1"
            device.shell("echo harm")
            assert device.process("system_server").pids != pids
            assert device.getprop("sys.system_server.start_count") == "2"
        def test_repeats_a_bundled_check(device):
            assert device.service("sidebar").registered
            assert device.service("sidebar").registered
    """
    project.write({"test_a.py": tests})
    project.verify("sidebar", "test_a.py").ends("FAIL").shows(
        "PASS  test_a.py::test_asks_again", "PASS  test_a.py::test_repeats_a_bundled_check"
    )
    assert sum("service check sidebar" in command for command in project.device.commands) >= 3


@pytest.mark.parametrize("suites", [["test_a.py"], ["test_a.py", "sidebar", "sidebar"]])
def test_the_baseline_comes_first_and_once(project: Project, suites: list[str]) -> None:
    conftest = """
        def pytest_collection_modifyitems(items): items.sort(key=lambda item: item.name)
        class Order:
            def pytest_runtest_call(self, item): print(item.name, file=open("order", "a"), flush=True)
        def pytest_configure(config): config.pluginmanager.register(Order())
    """
    project.write({"test_a.py": "def test_a(device): device.shell('true')", "conftest.py": conftest})
    run = project.verify(*suites).ends("PASS")
    order = (project.path / "order").read_text().split()
    assert order.index("test_a") == 3
    assert len(order) == len(set(order)) == len(run.checks) == (6 if "sidebar" in suites else 4)
    assert [line.split()[1] for line in run.checks[:3]] == ["sys.boot_completed", "system_server", "crash"]


def test_a_users_suite_fails_on_the_baseline(project: Project) -> None:
    project.device.properties["sys.boot_completed"] = "0"
    project.write({"test_a.py": "def test_a(device): device.shell('true')"})
    project.pytest().ends("FAIL").shows("FAIL  sys.boot_completed", "PASS  test_a.py::test_a")
