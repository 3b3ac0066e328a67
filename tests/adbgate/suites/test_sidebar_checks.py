"""The five bundled tests, called as plain functions."""

import pytest

from adbgate.model.cause import Cause
from adbgate.model.finding import failed, passed
from adbgate.run.bundled import BASELINE_FILE
from adbgate.suites import test_sidebar as suite
from adbgate.suites.ahead import queries_of
from support.fakes import BREAKAGES, device_with
from support.five_checks import conclusion
from support.runs import open_project

BOOT, SERVER = suite.test_boot_completed, suite.test_system_server_is_stable
CRASHES, SERVICE = suite.test_crash_buffer_is_clean, suite.test_sidebar_service_is_registered
APP = suite.test_sidebar_app_is_installed
FIVE = [BOOT, SERVER, CRASHES, SERVICE, APP]
NAME = "com.android.sidebar"


def test_a_healthy_device_passes_all_five_on_thirteen_queries(serve):
    bench = serve()
    device = bench.device(shared=True)
    messages = ["= 1", "pid = 1423", "clean since boot (btime 100)", "registered", "installed"]
    assert [conclusion(test, device) for test in FIVE] == [passed(message) for message in messages]
    assert len(bench.fake.commands) == 13


def test_each_has_its_subject_and_three_open_every_suite():
    assert [(test.pytestmark[0].args[0], test.pytestmark[0].kwargs.get("baseline")) for test in FIVE] == [
        ("sys.boot_completed", True),
        ("system_server", True),
        ("crash buffer", True),
        ("sidebar service", None),
        (NAME, None),
    ]


@pytest.mark.parametrize(
    ("profile", "failing"),
    [
        ("booting", BOOT),
        ("no-system-server", SERVER),
        ("native-crash", CRASHES),
        ("service-missing", SERVICE),
    ],
)
def test_a_broken_build_fails_the_check_that_concerns_it(serve, profile, failing):
    assert conclusion(failing, serve({"extends": profile}).device(shared=True)).status == "FAIL"


def test_the_services_name_must_match_whole(serve):
    device = serve({"services": {"sidebar": False, "sidebar2": "sidebar", "my.sidebar": ""}}).device()
    assert conclusion(SERVICE, device) == failed(
        "not registered", expected="a service named sidebar", seen="none", cause=Cause.MISSING
    )


def test_a_service_without_a_descriptor_is_registered(serve):
    assert conclusion(SERVICE, serve({"services": {"sidebar": ""}}).device()) == passed("registered")


@pytest.mark.parametrize(
    ("packages", "why"),
    [
        ({NAME: False, f"{NAME}.tests": {}}, "not installed"),
        ({NAME: {"users": [0]}}, "not installed"),
        ({NAME: {"enabled": False}}, "disabled"),
    ],
)
def test_an_app_that_the_current_user_cannot_run_is_a_skip(tmp_path, packages, why):
    with open_project(tmp_path, {"users": [0, 10], "current_user": 10, "packages": packages}) as project:
        project.verify().ends("INCOMPLETE")
    app = project.evidence()["checks"][-1]
    assert (app["status"], app["message"], app["cause"]) == ("SKIP", f"{why} for user 10", Cause.MISSING)


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    ("test", "command"),
    [
        (BOOT, "getprop"),
        (SERVER, "pidof"),
        (SERVER, "getprop"),
        (CRASHES, "logcat"),
        (CRASHES, "/proc/stat"),
        (CRASHES, "getprop"),
        (CRASHES, "date"),
        (SERVICE, "service check"),
        (APP, "get-current-user"),
        (APP, "--user current -e"),
        (APP, "--user current$"),
    ],
)
def test_a_broken_query_is_neither_present_nor_absent(serve, test, command, how):
    bench = serve({"packages": {NAME: False}}, since="200")
    bench.break_query(command, how)
    line = bench.judge(lambda probe: conclusion(test, device_with(bench.monitored, probe)))
    assert (line.status, line.cause) == ("FAIL", BREAKAGES[how])
    assert line.message == f"query failed: {line.seen}"
    assert line.seen
    assert command.removesuffix("$") in line.repeat


def test_the_questions_sent_ahead_are_those_that_the_suite_asks(serve):
    bench = serve()
    probe = bench.probe(shared=True)
    for question in queries_of([BASELINE_FILE]):
        probe.ask(question)
    ahead = list(bench.fake.commands)
    for test in (SERVICE, APP):
        conclusion(test, device_with(bench.monitored, probe))
    assert bench.fake.commands == ahead
    assert queries_of([BASELINE_FILE.with_name("other.py")]) == []
