"""A verification beside pytest-randomly, pytest-rerunfailures, pytest-cov and allure-pytest."""

import json
import os
import sys
from pathlib import Path

import pytest

from adbgate_fake import Fault
from support.runs import ADBGATE, PYTEST, VERIFY

pytestmark = [pytest.mark.exhaustive, pytest.mark.cold]

INSTALLED = Path(sys.prefix, "other-plugins/site-packages")
PLUGINS = {
    "randomly": ["-prandomly", "--randomly-seed=1"],
    "rerunfailures": ["-prerunfailures", "--reruns=2"],
    "cov": ["-ppytest_cov", "--cov=.", "--cov-report=json"],
    "allure": ["-pallure_pytest", "--alluredir=allure"],
}
ALL = [word for words in PLUGINS.values() for word in words]
WORKERS = ["-pxdist", "-n2"]
WAYS = {
    "verify": VERIFY,
    "pytest": PYTEST,
    "verify -n2": (*VERIFY, *WORKERS),
    "pytest -n2": (*PYTEST, *WORKERS),
}
STEP = """
[[do]]
set_property = {{ name = "debug.n", value = "{0}" }}
[[property]]
name = "debug.n"
equals = "{0}"
"""
SUITE = {
    "conftest.py": """
        import pytest
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_protocol(item): print(item.name, file=open("../order", "a"))
    """,
    "helper.py": "def used():\n    return 'debug.a'\ndef unused():\n    return 2",
    "test_a.py": """
        import pytest, helper
        @pytest.mark.parametrize("value", "abcd")
        def test_sets(device, value):
            assert device.getprop(helper.used()) == ""
            device.set_property(helper.used(), value)
    """,
    "verify.toml": "".join(map(STEP.format, range(3))),
}


@pytest.fixture
def run(project):
    """Return a function that runs a command in the project's `suite`, with the plugins installed."""
    if not INSTALLED.is_dir():
        pytest.skip("the plugins are not installed: run `make other-plugins`")
    project.write({f"suite/{name}": text for name, text in SUITE.items()})
    path = os.pathsep.join(filter(None, [str(INSTALLED), os.environ.get("PYTHONPATH")]))
    return lambda *command: project.run(*command, cwd="suite", env={"PYTHONPATH": path})


def allure_statuses(project):
    """Return the status that Allure shows for each test: that of its last attempt."""
    results = [json.loads(file.read_text()) for file in project.path.glob("suite/allure/*-result.json")]
    return {one["name"]: one["status"] for one in sorted(results, key=lambda one: one["stop"])}


@pytest.mark.parametrize(
    ("way", "words"),
    [*(("verify", words) for words in PLUGINS.values()), ("pytest", ALL), ("verify -n2", ALL)],
    ids=[*PLUGINS, "all", "all -n2"],
)
def test_a_healthy_suite_passes_and_gates(project, run, way, words):
    run(*WAYS[way], ".", *words).ends("PASS")
    order = (project.path / "order").read_text().splitlines()
    assert sorted(order[:3]) == [
        "test_boot_completed",
        "test_crash_buffer_is_clean",
        "test_system_server_is_stable",
    ]
    assert (order[3:7] == [f"test_sets[{value}]" for value in "abcd"]) == ("-prandomly" not in words)
    if "-ppytest_cov" in words:
        covered = json.loads((project.path / "suite/coverage.json").read_text())["files"]["helper.py"]
        assert covered["missing_lines"] == [4]
    if "-pallure_pytest" in words:
        assert set(allure_statuses(project).values()) == {"passed"}
    # What coverage.py reads is no part of the suite.
    project.write({"suite/.coveragerc": "[run]", "suite/notes.txt": ""})
    run(*ADBGATE, "gate", "reports/latest", "--suite=.").ends("PASS")


@pytest.mark.parametrize("way", ["verify", "pytest -n2"])
def test_too_little_coverage_is_no_pass(run, way):
    ended = run(*WAYS[way], ".", *PLUGINS["cov"], "--cov-fail-under=100").ends("INCOMPLETE")
    ended.shows("FAIL Required test coverage of 100% not reached")


def test_a_shuffled_run_replays_in_its_own_order(run):
    run(*VERIFY, ".", *PLUGINS["randomly"], "--record=run.json").ends("PASS")
    run(*VERIFY, ".", "--replay=run.json", "-prandomly", "--randomly-seed=2").ends("PASS")
    run(*VERIFY, ".", "--replay=run.json").ends("PASS")


HIDDEN_FAILURES = """
    import contextlib, time, pytest
    from adbgate import QueryFailed
    tries = []
    def test_flaky(device):
        tries.append(device.shell("true"))
        assert tries[1:]
    @pytest.fixture
    def hides_a_query(device):
        yield
        with contextlib.suppress(QueryFailed): device.shell("false")
    def test_late(device, hides_a_query): device.shell("true")
    @pytest.mark.timeout(0.2, func_only=True)
    def test_swallows():
        with contextlib.suppress(BaseException): time.sleep(600)
    def test_returns(device): return device.service("sidebar").registered
    def test_subtest(device, subtests):
        with subtests.test("fan"): assert device.service("fan")
"""


@pytest.mark.parametrize("way", ["pytest", "verify -n2"])
def test_allure_shows_no_failed_check_as_passed(project, run, way):
    project.write({"suite/test_b.py": HIDDEN_FAILURES})
    ended = run(*WAYS[way], "test_b.py", *ALL).ends("FAIL")
    ended.shows("      | note: a rerun passed, but the first failure stands")
    failed = {name for name, status in allure_statuses(project).items() if status in ("failed", "broken")}
    assert failed == {
        "adbgate verdict",
        *(f"test_{name}" for name in ("flaky", "late", "swallows", "returns", "subtest")),
    }


@pytest.mark.parametrize(
    ("body", "words", "verdict", "status"),
    [
        ("device.shell('echo boom')", [], "FAIL", "failed"),
        ("device.shell('true')", ["-k", "not boot"], "INCOMPLETE", "broken"),
        ("os._exit(0)", [], "INCOMPLETE", "broken"),
    ],
    ids=["a reboot at the end", "a check left out", "a killed run"],
)
def test_allure_shows_a_verdict_that_no_test_does(project, run, body, words, verdict, status):
    project.device.add_fault(Fault(command="^echo boom", kind="silent-reboot", expect="either"))
    project.write({"suite/test_b.py": f"import os\ndef test_b(device): {body}"})
    run(*VERIFY, "test_b.py", *PLUGINS["allure"], *words).ends(verdict)
    statuses = allure_statuses(project)
    assert statuses.pop("adbgate verdict") == status
    assert set(statuses.values()) == {"passed"}
