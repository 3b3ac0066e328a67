"""Whole runs: `adbgate` or `pytest` as a child process, in a folder of its own, against a fake device.

A run is forked from a process that has loaded everything. It starts cold, as a new interpreter, in a test
that is marked `cold`, and with other flags or variables for the interpreter.
"""

import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from adbgate_fake import FakeServer, profile_from
from forking import Fork, can_fork, scripts_folder, through_stand_in

CHECKOUT = Path(__file__).resolve().parents[2]
ADBGATE = (sys.executable, "-P", "-m", "adbgate_cli")
BARE_PYTEST = (sys.executable, "-P", "-m", "pytest")
VERIFY = (*ADBGATE, "verify")
PYTEST = (*BARE_PYTEST, "-p", "pytest_adbgate")
PART_PASSED = "INCOMPLETE (the part that ran passed)"
PATIENCE = 60
"""Seconds after which a run counts as hung."""

Env = Mapping[str, str | None]
"""Changes to the environment. None unsets."""

Process = subprocess.Popen[str] | Fork

_LEFT_OUT = ("PYTEST_", "ANDROID_", "ADB_", "DEMO_", "PYTHONOPTIMIZE")


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"exit {self.status}\n{self.stdout}\nstderr:\n{self.stderr}"

    @property
    def lines(self) -> list[str]:
        return self.stdout.splitlines()

    @property
    def checks(self) -> list[str]:
        """The PASS, FAIL, SKIP and N/A lines."""
        return [line for line in self.lines if re.match("(PASS|FAIL|SKIP|N/A )  ", line)]

    def ends(self, result: str) -> "Run":
        """Demands this last line, its exit status, and no Python traceback."""
        __tracebackhide__ = True
        wanted = [f"RESULT {result}"], 0 if result.startswith(("PASS", PART_PASSED)) else 1
        assert (self.lines[-1:], self.status) == wanted, f"wanted {wanted}, got {self}"
        assert not re.search("^Traceback", self.stdout + self.stderr, re.MULTILINE), str(self)
        return self

    def shows(self, *starts: str) -> "Run":
        """Demands, for each text, a line of standard output that starts with it."""
        __tracebackhide__ = True
        for start in starts:
            assert any(line.startswith(start) for line in self.lines), f"no line {start!r} in {self}"
        return self

    def refused(self, words: str) -> "Run":
        __tracebackhide__ = True
        assert self.status == 2, str(self)
        assert words in self.stderr, f"no {words!r} in {self}"
        assert "RESULT" not in self.stdout, str(self)
        assert "Traceback" not in self.stderr, str(self)
        return self


class Project:
    """A user's folder. The environment names the fake as a real device: ANDROID_SERIAL and its server."""

    cold = False
    """Whether every run starts cold. The `cold` marker sets it."""

    def __init__(self, path: Path, server: FakeServer) -> None:
        self.path = path
        self.server = server
        self.device = server.devices[0]
        self.all_serials = "--serial=" + ",".join(server.serials)
        self._servers = ExitStack()
        self._started: list[Process] = []
        self._env: Env = {name: text for name, text in os.environ.items() if not name.startswith(_LEFT_OUT)}
        self._env |= {
            "ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{server.port}",
            "ANDROID_SERIAL": self.device.serial,
            # Loading every installed plugin would be a third of a run's time.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # Or a run would spend seconds on deleting the folders of earlier test sessions.
            "PYTEST_DEBUG_TEMPROOT": str(path.parent),
        }

    @property
    def search_path(self) -> str:
        """A PATH on which a shell finds `adbgate`, `pytest` and `python`."""
        forked = [] if self.cold else [str(scripts_folder())]
        return os.pathsep.join([*forked, sysconfig.get_path("scripts"), os.environ["PATH"]])

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def verify(self, *args: str, env: Env | None = None, cwd: str | Path = ".") -> Run:
        return self.run(*VERIFY, *args, env=env, cwd=cwd)

    def pytest(self, *args: str, env: Env | None = None, cwd: str | Path = ".") -> Run:
        return self.run(*PYTEST, *args, env=env, cwd=cwd)

    def run(self, *command: str, env: Env | None = None, cwd: str | Path = ".") -> Run:
        return finish(self.start(*command, env=env, cwd=cwd))

    def start(self, *command: str, env: Env | None = None, cwd: str | Path = ".") -> Process:
        """Start a command in a process group of its own, which ends with the project."""
        whole_env = {name: text for name, text in {**self._env, **(env or {})}.items() if text is not None}
        if not self.cold and can_fork(command, whole_env):
            process = Fork(command, self.path / cwd, whole_env)
        else:
            process = subprocess.Popen(
                command if self.cold else through_stand_in(command),
                cwd=self.path / cwd,
                env=whole_env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def second_name(self) -> str:
        """Serve the first device through another server too, until the project ends."""
        other = self._servers.enter_context(FakeServer([]))
        other.devices.append(self.device)
        return f"{self.device.serial}@127.0.0.1:{other.port}"

    def evidence(self, folder: str = "reports/latest") -> Any:
        return json.loads((self.path / folder / "evidence.json").read_bytes())

    def reported(self, folder: str = "reports/latest") -> str:
        """The result in the three reports, which must agree."""
        __tracebackhide__ = True
        result: str = self.evidence(folder)["result"]
        page = (self.path / folder / "report.html").read_text(encoding="utf-8")
        assert re.findall('<meta name="adbgate-result" content="([A-Z]+)', page) == [result]
        junit = ElementTree.parse(self.path / folder / "junit.xml")
        assert bool(junit.findall(".//failure") + junit.findall(".//error")) == (result != "PASS")
        return result

    def close(self) -> None:
        for process in self._started:
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
        self._servers.close()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the run never got that far"
        time.sleep(0.01)


def finish(process: Process) -> Run:
    """Also waits for the process's children, which hold its pipes."""
    stdout, stderr = process.communicate(timeout=PATIENCE)
    return Run(process.returncode, stdout, stderr)


@contextmanager
def open_project(path: Path, *profiles: Mapping[str, Any] | None) -> Iterator[Project]:
    with FakeServer([profile_from(profile or {}) for profile in profiles or [{}]]) as server:
        project = Project(path, server)
        try:
            yield project
        finally:
            project.close()


def sampled(cases: Iterable[Any], *quick: Any) -> list[Any]:
    """Return the cases of a sweep as parameters. All but the `quick` ones are left to `make exhaustive`."""
    return [pytest.param(case, marks=[] if case in quick else pytest.mark.exhaustive) for case in cases]
