"""What a Python check's verdict rests on, and that pytest's own view agrees."""

import re

import pytest

from adbgate_fake import Fault
from support.runs import open_project

TESTS = """
    import contextlib, adbgate, pytest

    @pytest.fixture(scope="session")
    def secret(device): return device.file("/data/secret")
    @pytest.fixture(scope="session")
    def gone(device): return device.service("gone")
    @pytest.fixture(scope="session")
    def blind(device):
        with contextlib.suppress(adbgate.Unobservable): device.file("/data/secret").sha256
    def demand(value): assert value

    def test_first(secret): assert secret.present
    def test_rests_on_its_fixture(secret): assert secret.present
    def test_outliving(secret):
        with pytest.raises(adbgate.Unobservable): secret.sha256
    def test_blind_first(blind): pass
    class TestOverriding:
        @pytest.fixture
        def blind(self): pass
        @pytest.fixture
        def gone(self, gone): return gone
        def test_overriding(self, blind, gone): assert not gone.registered
    def test_blind_again(blind, device): device.shell("true")
    def test_asks_nothing(device): assert device.serial
    def test_host_only(): assert True
    def test_swallows(device):
        with contextlib.suppress(adbgate.QueryFailed): device.shell("false")

    def test_by_name(device):
        service = device.service("gone")
        device.getprop("ro.build.id")
        assert service.registered
    def test_derived(device):
        service = device.service("gone")
        there = service.registered
        device.getprop("ro.build.id")
        if not there: pytest.fail("gone")
    def test_through_a_helper(device):
        service = device.service("gone")
        device.getprop("ro.build.id")
        demand(service.registered)
    def test_from_a_fixture(gone, device):
        device.getprop("ro.build.id")
        assert gone.registered
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    profile = {"files": {"/data/secret": {"content": "x", "denied": "read"}}}
    with open_project(tmp_path_factory.mktemp("run"), profile) as project:
        project.write({"test_a.py": TESTS})
        run = project.verify("test_a.py").ends("FAIL")
        return run, {check["id"].partition("::")[2]: check for check in project.evidence()["checks"]}


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("test_rests_on_its_fixture", "PASS"),
        ("TestOverriding::test_overriding", "PASS"),
        ("test_outliving", "SKIP"),
        ("test_blind_again", "SKIP"),
        ("test_asks_nothing", "SKIP"),
        ("test_host_only", "PASS"),
        ("test_swallows", "FAIL"),
    ],
)
def test_a_check_rests_on_what_the_device_answered(outcome, name, status):
    assert outcome[1][name]["status"] == status


@pytest.mark.parametrize(
    "name", ["test_by_name", "test_derived", "test_through_a_helper", "test_from_a_fixture"]
)
def test_repeat_names_the_query_behind_the_failing_line(outcome, name):
    assert outcome[1][name]["repeat"] == "adb -s fake-0 shell 'service check gone'"


def test_pytests_own_summary_agrees(outcome):
    outcome[0].shows("SUMMARY PASS=7 FAIL=5 SKIP=4")
    assert re.search("^5 failed, 7 passed, 4 skipped", outcome[0].stdout, re.MULTILINE), str(outcome[0])


def test_tests_that_never_take_the_device_are_no_proof(project):
    project.write({"test_a.py": "def test_a(): pass"})
    project.verify("test_a.py").ends("INCOMPLETE").shows("SKIP  suite has no check of its own")


def test_a_result_that_pytest_did_not_count_is_explained_under_its_summary(project):
    project.write({"test_a.py": "def test_a(device): device.shell('true')"})
    project.device.add_fault(Fault(command="^true", kind="crash"))
    run = project.verify("test_a.py").ends("FAIL")
    assert re.search(
        "^4 passed.*\n+adbgate: pytest counts only .*crash buffer has 1 crash", run.stdout, re.MULTILINE
    )


THREADS = """
    import contextlib, threading, adbgate, pytest

    def start_polling(device):
        began, may_end = threading.Event(), threading.Event()
        thread = threading.Thread(target=device.wait_until, args=[lambda: began.set() or may_end.wait()])
        thread.start()
        began.wait()
        return lambda: (may_end.set(), thread.join())

    def careless(device):
        device.shell("true")
        with contextlib.suppress(adbgate.QueryFailed): device.shell("false")

    @pytest.fixture
    def end_poll(device): return start_polling(device)

    def test_beside_a_poll(device):
        end = start_polling(device)
        careless(device)
        end()
    def test_poll_of_a_fixture(device, end_poll):
        end_poll()
        device.shell("true")
    def test_two_polls(device):
        for end in [start_polling(device), start_polling(device)]: end()
        device.shell("true")
    def test_later(device): careless(device)
"""


def test_a_poll_in_one_thread_neither_excuses_nor_takes_the_answers_of_another(project):
    project.write({"test_a.py": THREADS})
    project.verify("test_a.py").ends("FAIL").shows(
        "FAIL  test_a.py::test_beside_a_poll query failed",
        "PASS  test_a.py::test_poll_of_a_fixture",
        "PASS  test_a.py::test_two_polls",
        "FAIL  test_a.py::test_later query failed",
    )


def test_what_a_test_returns_counts_each_time_that_a_plugin_runs_it(project):
    twice = """
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item, nextitem):
            runtestprotocol(item, nextitem=nextitem)
            return runtestprotocol(item, nextitem=nextitem)
    """
    test = "values = [False, None]\ndef test_a(device):\n    device.shell('true')\n    return values.pop()"
    project.write({"conftest.py": twice, "test_a.py": test})
    project.verify("test_a.py").ends("FAIL").shows("FAIL  test_a.py::test_a returned False")


def test_a_waiver_covers_the_skip_of_a_test_that_cannot_see(tmp_path):
    tests = """
        import pytest
        @pytest.fixture
        def digest(device): return device.file("/data/secret").sha256
        def test_body(device): assert device.file("/data/secret").sha256
        def test_setup(digest): pass
        def test_other(device): assert device.service("sidebar")
    """
    waiver = '[[waiver]]\ncheck = "test_a.py::{}"\nreason = "user build"\nexpires = 2099-01-01\n'
    with open_project(tmp_path, {"files": {"/data/secret": {"content": "x", "denied": "read"}}}) as project:
        project.write(
            {"test_a.py": tests, "w.toml": waiver.format("test_body") + waiver.format("test_setup")}
        )
        run = project.verify("test_a.py", "--waivers=w.toml", "-x").ends("PASS")
    assert "4 passed, 2 skipped" in run.stdout
