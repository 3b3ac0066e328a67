"""Runs that end early, or whose ending something tampers with."""

from dataclasses import dataclass

import pytest

from support.runs import Project, sampled

GOOD = "def test_good(device): device.shell('true')\n"
BAD = "def test_bad(device): assert False\n"
EXIT = "def test_exit(): pytest.exit('enough', returncode=0)\n"
XDIST = ("-p", "xdist", "-n1")


@dataclass(frozen=True)
class Case:
    tests: str
    result: str
    line: str
    args: tuple[str, ...] = ()
    conftest: str = ""


CASES = {
    "pytest.exit": Case(EXIT + GOOD, "INCOMPLETE", "SKIP  test_a.py::test_good not run: pytest.exit()"),
    "pytest.exit after a failure": Case(BAD + EXIT, "FAIL", "FAIL  test_a.py::test_bad"),
    "pytest.exit in sessionfinish": Case(
        BAD, "FAIL", "FAIL  test_a.py::test_bad", conftest="def pytest_sessionfinish(): pytest.exit('', 0)"
    ),
    "-x": Case(BAD + GOOD, "FAIL", "SKIP  test_a.py::test_good not run: pytest stopped (stopping", ("-x",)),
    "os._exit": Case(
        GOOD + "def test_quits(): os._exit(0)",
        "INCOMPLETE",
        "SKIP  test_a.py::test_quits not run: pytest quit",
    ),
    "sys.exit on import": Case(
        GOOD + "sys.exit(0)", "FAIL", "FAIL  test_a.py cannot be collected: it calls sys.exit(0)"
    ),
    "sys.exit in conftest": Case(GOOD, "INCOMPLETE", "SKIP  run did not finish", conftest="sys.exit(0)"),
    "a hook raises": Case(
        GOOD, "FAIL", "FAIL  pytest broke down: Zero", conftest="def pytest_runtest_logreport(): 1 / 0"
    ),
    "a hook runs no body": Case(
        GOOD, "INCOMPLETE", "SKIP  test_a.py::test_good", conftest="def pytest_pyfunc_call(): return True"
    ),
    "atexit prints": Case(BAD + "atexit.register(print, 'RESULT PASS')", "FAIL", "FAIL  test_a.py::test_bad"),
    "--max-warnings": Case(
        "def test_warns(): warnings.warn('old')", "INCOMPLETE", "SKIP  run is in doubt", ("--max-warnings=0",)
    ),
    "unraisable at shutdown": Case(
        "class Leak:\n  def __del__(self): 1 / 0\ndef test_leaks(): gc.disable(); a = Leak(); a.a = a",
        "INCOMPLETE",
        "SKIP  run did not finish",
        ("-Werror",),
    ),
    "timeout by thread": Case(
        "@pytest.mark.timeout(0.1, method='thread')\ndef test_hangs(): time.sleep(600)",
        "FAIL",
        "FAIL  test_a.py::test_hangs timed out after 0.1 s",
    ),
    "a thread fails after the last test": Case(
        "def late(): threading.main_thread().join(); 1 / 0\n"
        "def test_starts(): threading.Thread(target=late).start()",
        "FAIL",
        "FAIL  thread raised ZeroDivisionError",
    ),
    "the plugin is turned off": Case(
        "def test_plain(): pass", "INCOMPLETE", "SKIP  run did not finish", ("-p", "no:pytest_adbgate")
    ),
}
IMPORTS = "import atexit, gc, os, pathlib, sys, threading, time, warnings, pytest\n"


@pytest.mark.usefixtures("older_pass")
@pytest.mark.parametrize("name", sampled(CASES, *list(CASES)[::3]))
def test_verify_has_the_last_word(project: Project, name: str) -> None:
    case = CASES[name]
    project.write({"test_a.py": IMPORTS + case.tests, "conftest.py": IMPORTS + case.conftest})
    project.verify("test_a.py", "--report-dir=out", *case.args).ends(case.result).shows(case.line)
    assert project.reported("out") == case.result


@pytest.mark.parametrize("name", ["pytest.exit", "pytest.exit in sessionfinish"])
def test_plain_pytest_keeps_the_verdict_last(project: Project, name: str) -> None:
    case = CASES[name]
    project.write({"test_a.py": IMPORTS + case.tests, "conftest.py": IMPORTS + case.conftest})
    project.pytest("test_a.py").ends(case.result).shows(case.line)


XDIST_CASES = {
    "-k": (GOOD + BAD, "-kgood", "INCOMPLETE"),
    "a worker dies": (GOOD + "def test_quits(device): os._exit(0)", "--max-worker-restart=0", "INCOMPLETE"),
    "a worker is replaced": ("def test_quits(device): os._exit(0)\n" + GOOD, "-q", "INCOMPLETE"),
    "pytest.exit": (GOOD + EXIT, "-q", "INCOMPLETE"),
    "a report cannot be sent": (
        GOOD + "def test_bad(record_property): record_property('a', pathlib.Path()); assert False",
        "-q",
        "FAIL",
    ),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("tests", "option", "result"), XDIST_CASES.values(), ids=list(XDIST_CASES))
def test_xdist_hides_nothing(project: Project, tests: str, option: str, result: str) -> None:
    project.write({"test_a.py": IMPORTS + tests})
    run = project.verify("test_a.py", *XDIST, option)
    assert (run.status, run.lines[-1:]) == (1, [f"RESULT {result}"]), run
    assert project.reported() == result


def test_a_test_that_kills_its_worker_does_not_act_again(project: Project) -> None:
    project.write({"test_a.py": IMPORTS + "def test_a(device): device.shell('echo once'); os._exit(1)"})
    project.verify("test_a.py", *XDIST).ends("INCOMPLETE").shows(
        "SKIP  test_a.py::test_a not run: the worker"
    )
    assert project.device.commands.count("echo once") == 1
