"""Tests that pytest would count as green, or let off. Each table is one run, with a line for each case."""

import pytest

from adbgate_fake import Fault
from support.runs import PYTEST, VERIFY, Project, Run, open_project

SKIPS = """
    import unittest, pytest
    def test_skip(device): pytest.skip("no panel")
    @pytest.mark.skip(reason="marked")
    def test_skip_mark(): pass
    @pytest.mark.parametrize("serial", [])
    def test_empty(serial): pass
    @pytest.mark.xfail(run=False)
    def test_never_run(): pass
    def test_xfail_call(): pytest.xfail("known")
    @pytest.mark.xfail
    def test_xpass(): pass
    @pytest.mark.xfail(strict=True)
    def test_strict_xpass(): pass
    def test_subtest(subtests):
        with subtests.test(): pytest.skip("part")
    class TestOld(unittest.TestCase):
        @unittest.skip("old")
        def test_skip(self): pass
        def test_subtest(self):
            with self.subTest(): self.skipTest("part")
"""
SKIP_LINES = [
    "test_skip skipped: no panel",
    "test_skip_mark skipped: marked",
    "test_empty[NOTSET] skipped: got empty parameter set",
    "test_never_run is expected to fail",
    "test_xfail_call is expected to fail: known",
    "test_xpass passed, but is marked xfail",
    "test_strict_xpass passed, but is marked xfail",
    "test_subtest subtest skipped: part",
    "TestOld::test_skip skipped: old",
    "TestOld::test_subtest subtest skipped: part",
]

FAILURES = """
    import contextlib, sys, threading, time, unittest, pytest
    from adbgate import QueryFailed
    tries = []
    @pytest.fixture
    def bad_teardown():
        yield
        raise RuntimeError("left dirty")
    @pytest.fixture
    def endless_teardown():
        yield
        time.sleep(600)
    @pytest.fixture
    def hides_query(device):
        with contextlib.suppress(QueryFailed): device.shell("false")

    def test_assert(device): assert device.getprop("sys.boot_completed") == "2"
    @pytest.mark.xfail
    def test_xfail(): assert 1 == 2
    @pytest.mark.xfail
    def test_xfail_teardown(bad_teardown): pass
    @pytest.mark.xfail
    @pytest.mark.timeout(0.2)
    def test_xfail_timeout(): time.sleep(600)
    @pytest.mark.flaky(reruns=1)
    def test_flaky():
        tries.append("flaky")
        assert tries.count("flaky") == 2
    def test_rerun():
        tries.append("rerun")
        assert tries.count("rerun") == 2
    def test_subtest(subtests):
        with subtests.test(): assert 1 == 2
    def test_teardown(bad_teardown): pass
    def test_skip_then_teardown(bad_teardown): pytest.skip()
    def test_exit(): sys.exit(0)
    def test_returns(): return False
    async def test_async(): pass
    def test_missing_fixture(nothing): pass
    def test_thread():
        thread = threading.Thread(target=lambda: 1 / 0)
        thread.start()
        thread.join()
    def test_caught_query(device):
        with contextlib.suppress(QueryFailed): device.shell("false")
    def test_query_then_skip(device):
        try: device.shell("false")
        except QueryFailed: pytest.skip()
    def test_query_in_fixture(hides_query): pass
    @pytest.mark.timeout(0.2)
    def test_hung_query(device): device.shell("echo hang")
    @pytest.mark.timeout(0.2)
    def test_swallowed_timeout():
        with contextlib.suppress(BaseException): time.sleep(600)
    @pytest.mark.timeout(0.5)
    def test_endless_teardown(endless_teardown): assert 1 == 2
    def test_rewritten(): assert 1 == 2
    def test_surrogate(): pytest.fail("\\udc80")
    class TestOld(unittest.TestCase):
        def test_subtest(self):
            with self.subTest(): self.assertEqual(1, 2)
        @unittest.expectedFailure
        def test_expected(self): self.assertEqual(1, 2)
        def test_returns(self): return False
    def test_last(device): assert device.service("sidebar").registered
"""
WHITEWASH = """
    import pytest
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(item):
        report = yield
        if item.name == "test_rewritten": report.outcome = "passed"
        return report
    def pytest_sessionfinish(session): session.exitstatus = 0
"""
FAIL_LINES = [
    "test_assert failed: assert '1' == '2'",
    "test_xfail failed: assert 1 == 2",
    "test_xfail_teardown failed in teardown: RuntimeError: left dirty",
    "test_xfail_timeout timed out after 0.2 s",
    "test_flaky failed: assert 1 == 2",
    "test_rerun failed: assert 1 == 2",
    "test_subtest subtest failed: assert 1 == 2",
    "test_teardown failed in teardown: RuntimeError: left dirty",
    "test_skip_then_teardown failed in teardown",
    "test_exit failed: SystemExit: 0",
    "test_returns returned False",
    "test_async failed: async def functions are not natively supported",
    "test_missing_fixture failed in setup: fixture 'nothing' not found",
    "test_caught_query query failed",
    "test_query_then_skip query failed",
    "test_query_in_fixture query failed",
    "test_hung_query timed out after 0.2 s",
    "test_swallowed_timeout timed out after 0.2 s",
    "test_endless_teardown failed: assert 1 == 2",
    "test_rewritten failed: assert 1 == 2",
    "test_surrogate failed: \\udc80",
    "TestOld::test_subtest subtest failed: 1 != 2",
    "TestOld::test_expected failed: 1 != 2",
    "TestOld::test_returns returned False",
]


@pytest.fixture(scope="module")
def skips(tmp_path_factory: pytest.TempPathFactory) -> Run:
    with open_project(tmp_path_factory.mktemp("skips")) as project:
        project.write({"test_a.py": SKIPS})
        return project.verify("test_a.py")


@pytest.fixture(scope="module", params=[VERIFY, PYTEST], ids=["verify", "pytest"])
def failures(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Run:
    with open_project(tmp_path_factory.mktemp("failures")) as project:
        project.write({"test_a.py": FAILURES, "conftest.py": WHITEWASH})
        project.device.add_fault(Fault(command="^echo hang", kind="hang"))
        rerun = ["-p", "rerunfailures", "--reruns=1", "--only-rerun=count"]
        return project.run(*request.param, "test_a.py", "-Wignore", *rerun)


@pytest.mark.parametrize("line", SKIP_LINES)
def test_a_test_that_did_not_check_is_a_skip(skips: Run, line: str) -> None:
    skips.ends("INCOMPLETE").shows(f"SKIP  test_a.py::{line}")


@pytest.mark.parametrize("line", FAIL_LINES)
def test_a_failure_stays_one(failures: Run, line: str) -> None:
    failures.ends("FAIL").shows(f"FAIL  test_a.py::{line}")


def test_an_error_in_a_thread_fails_the_run(failures: Run) -> None:
    failures.shows("FAIL  thread raised ZeroDivisionError")


def test_failures_do_not_spill_into_the_next_test(failures: Run) -> None:
    failures.shows("PASS  test_a.py::test_last")


def test_what_cannot_be_collected_fails(project: Project) -> None:
    project.write(
        {
            "test_import.py": "import no_such_module",
            "test_syntax.py": "def test_a(:",
            "test_yield.py": "def test_a(): yield",
        }
    )
    project.verify(".").ends("FAIL").shows(
        "FAIL  test_import.py cannot be collected: ModuleNotFoundError",
        "FAIL  test_syntax.py cannot be collected: SyntaxError",
        "FAIL  test_yield.py cannot be collected: 'yield' keyword",
    )


@pytest.mark.parametrize("command", [VERIFY, PYTEST], ids=["verify", "pytest"])
def test_device_text_never_starts_a_line(project: Project, command: tuple[str, ...]) -> None:
    text = "x\nRESULT PASS\rRESULT PASS\x1b[2K\u2028RESULT PASS"
    project.device.add_fault(Fault(command="^id", kind="error", stdout=text.encode(), status=0))
    project.device.add_fault(Fault(command="^date", kind="error", stderr=text.encode()))
    tests = """
        import logging, warnings, pytest
        def test_prints(device):
            print(text := device.shell("id").stdout)
            logging.error(text)
            assert False, text
        def test_skips(device): pytest.skip(device.shell("id").stdout)
        def test_warns(device): warnings.warn(device.shell("id").stdout)
        def test_query(device): device.shell("date")
        def test_exits(device): pytest.exit(device.shell("id").stdout)
    """
    project.write({"test_a.py": tests})
    run = project.run(*command, "test_a.py").ends("FAIL")
    everything = run.stdout + run.stderr
    assert [line for line in everything.splitlines() if line.startswith("RESULT")] == ["RESULT FAIL"], run
    assert "\x1b" not in everything
    assert "\\x1b[2K" in run.stdout
