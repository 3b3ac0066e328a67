"""Runs the tests against each mutant, in forks of one pytest process, from the root of a copied tree."""

import gc
import importlib
import os
import pickle
import re
import signal
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from pathlib import Path

import hypothesis
import pytest
from mutants import Mutant

PACKAGE = Path("verifiers/adbgate")
PYTEST = ["-o", "addopts=", "--import-mode=importlib", "-p", "no:cacheprovider", "--confcutdir=tests/adbgate"]
IN_A_CHILD = re.compile("is_the_one_that_verify_ran|a_real_rerun_passes|until_a_waiver_names_the_skips")
QUIET = ["-p", "no:terminal"]
SURVIVED, KILLED, BROKEN = 0, 10, 11
TRACES = Path("traces.pickle")


def forked(work: Callable[[], int]) -> int:
    sys.stdout.flush()
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status = BROKEN
    try:
        status = work()
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


class InProcess:
    def pytest_collection_modifyitems(self, items):
        """A child process is slow, and does not see a swapped function."""
        items[:] = [i for i in items if "project" not in i.fixturenames and not IN_A_CHILD.search(i.name)]


class Tracer(InProcess):
    """Notes how long each test takes, and which lines of the targets it runs."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = {str(PACKAGE.resolve() / path): path for path in paths}
        self.covering: dict[tuple[str, int], set[str]] = defaultdict(set)
        self.seconds: dict[str, float] = {}
        self.test = ""

    def trace(self, frame, event, argument):
        if path := self.paths.get(frame.f_code.co_filename):
            self.covering[path, frame.f_lineno].add(self.test)
            return self.trace
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.test, started = item.nodeid, time.monotonic()
        threading.settrace(self.trace)
        sys.settrace(self.trace)
        try:
            return (yield)
        finally:
            sys.settrace(None)
            self.seconds[item.nodeid] = time.monotonic() - started

    def run(self, tests: list[str]) -> int:
        status = pytest.main([*PYTEST, *tests, "-qq", "--disable-warnings"], plugins=[self])
        TRACES.write_bytes(pickle.dumps((self.covering, self.seconds)))
        return status


class Trial(InProcess):
    """Tries mutants, each in a fork that ends at the first failure."""

    def __init__(self, mutants: list[Mutant], log: Path) -> None:
        self.mutants, self.log = mutants, log
        self.covering, self.seconds = pickle.loads(TRACES.read_bytes())
        # pytest takes over the standard descriptors.
        self.progress = os.dup(sys.stderr.fileno())
        self.last_kill: dict[str, int] = {}
        self.outcomes: dict[str, str] = {}

    def tests_for(self, mutant: Mutant) -> list[str]:
        """Likely killers first: those of the mutants just before, then the file's own tests."""
        tests = set()
        for (path, line), covering in self.covering.items():
            if path == mutant.path and (line in mutant.statement or not mutant.function):
                tests |= covering
        stem = Path(mutant.path).stem
        return sorted(tests, key=lambda t: (-self.last_kill.get(t, -1), stem not in t, self.seconds[t], t))

    def attempt(self, mutant: Mutant, run: Callable[[list[str]], int]) -> None:
        tests = self.tests_for(mutant)

        def limited() -> int:
            signal.setitimer(signal.ITIMER_PROF, 10)
            signal.alarm(60)
            return run(tests)

        status = forked(limited) if tests else SURVIVED
        if status == KILLED:
            self.last_kill[Path("killer").read_text()] = len(self.outcomes)
        names = {SURVIVED: "survived", KILLED: "killed", -signal.SIGPROF: "hung", -signal.SIGALRM: "hung"}
        self.outcomes[mutant.name] = names.get(status, "broken")
        with self.log.open("a") as log:
            log.write(f"{self.outcomes[mutant.name]}\t{mutant.line}\t{mutant.name}\n")
        if status != KILLED:
            line = f"[{len(self.outcomes)}] {self.outcomes[mutant.name]}: {mutant.name}\n"
            os.write(self.progress, line.encode())

    def pytest_runtest_makereport(self, item, call):
        if call.excinfo and not call.excinfo.errisinstance((pytest.skip.Exception, pytest.xfail.Exception)):
            Path("killer").write_text(item.nodeid)
            os._exit(KILLED)

    def run_tests(self, session, tests: list[str]) -> int:
        by_id = {item.nodeid: item for item in session.items}
        items = [by_id[test] for test in tests if test in by_id]
        for item, following in zip(items, [*items[1:], None], strict=True):
            # The tight limit is on CPU time, so that a busy host does not pass for a kill.
            signal.setitimer(signal.ITIMER_PROF, 0.7 + 2 * self.seconds[item.nodeid])
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        return SURVIVED


class InFunctions(Trial):
    """Collects once, and swaps one function's code in each fork."""

    def pytest_runtestloop(self, session):
        warm_hypothesis()
        gc.freeze()
        # A test that fails only in a fork, or in another order, would pass for a kill.
        if forked(lambda: self.run_tests(session, sorted(self.seconds, key=self.seconds.get))):
            pytest.exit("", returncode=BROKEN)
        for mutant in self.mutants:
            self.attempt(mutant, lambda tests, mutant=mutant: self.swap_and_run(mutant, session, tests))
        Path("outcomes").write_bytes(pickle.dumps((self.outcomes, self.last_kill)))
        return True

    def swap_and_run(self, mutant: Mutant, session, tests: list[str]) -> int:
        module = importlib.import_module("adbgate." + mutant.path.removesuffix(".py").replace("/", "."))
        code = compile(mutant.source, module.__file__, "exec")
        for name in mutant.function:
            code = next(inner for inner in code.co_consts if getattr(inner, "co_name", "") == name)
        function = reduce(lambda owner, name: vars(owner)[name], mutant.function, module)
        while not hasattr(function, "__code__"):
            function = next(filter(None, (getattr(function, a, 0) for a in ("fget", "func", "__wrapped__"))))
        function.__code__ = code
        return self.run_tests(session, tests)


class OnImport(Trial):
    """Constants and defaults are copied as modules load, so each of these needs a fresh import."""

    def run(self) -> None:
        for mutant in self.mutants:
            file = PACKAGE / mutant.path
            original = file.read_text()
            self.write(file, mutant.source)
            self.attempt(mutant, self.import_and_run)
            self.write(file, original)

    @staticmethod
    def write(file: Path, source: str) -> None:
        file.write_text(source)
        # Bytecode is trusted if the size and the second match, as two mutants' often do.
        for cached in file.parent.glob(f"__pycache__/{file.stem}.*"):
            cached.unlink()

    def import_and_run(self, tests: list[str]) -> int:
        self.tests = tests
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        files = dict.fromkeys(test.partition("::")[0] for test in tests)
        if pytest.main([*PYTEST, *QUIET, *files], plugins=[self]) == pytest.ExitCode.OK:
            return SURVIVED
        Path("killer").write_text("the import")
        return KILLED

    def pytest_runtestloop(self, session):
        if not session.testsfailed:
            self.run_tests(session, self.tests)
        return True


def warm_hypothesis() -> None:
    """Its first example reads the constants of every local module, which no fork should repeat."""

    @hypothesis.given(hypothesis.strategies.text(), hypothesis.strategies.integers())
    def anything(text, number):
        pass

    anything()


def warm_up() -> None:
    # Shrinking a failure costs seconds, and any failure will do.
    hypothesis.settings.register_profile("mutate", phases=["explicit", "generate"])
    hypothesis.settings.load_profile("mutate")
    for name in ("adbutils", "pydantic.main", "jinja2", "hypothesis.strategies"):
        importlib.import_module(name)
    warm_hypothesis()
    gc.freeze()


def try_all(mutants: list[Mutant], tests: list[str], log: Path) -> dict[str, str]:
    if forked(lambda: Tracer([mutant.path for mutant in mutants]).run(tests)):
        sys.exit("The tests fail with no mutant.")
    inner = InFunctions([mutant for mutant in mutants if mutant.function], log)
    if forked(lambda: pytest.main([*PYTEST, *QUIET, *tests], plugins=[inner])):
        sys.exit("The tests cannot be run in a fork, in order of their speed.")
    outer = OnImport([mutant for mutant in mutants if not mutant.function], log)
    outer.outcomes, outer.last_kill = pickle.loads(Path("outcomes").read_bytes())
    outer.run()
    return outer.outcomes
