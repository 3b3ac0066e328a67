"""Follows a page from top to bottom, as a user would, in a folder of its own."""

import os
import re
import runpy
import shutil
import sysconfig
from contextlib import chdir
from pathlib import Path

from adbgate.spec.loading import load_spec
from docs.pages import Block
from support.html_page import read_page
from support.mini_tree import EXAMPLE
from support.runs import CHECKOUT, Project
from support.specs_on_fakes import lines_of

DEVICE = Path(__file__).with_name("device.toml")
SERIALS = ("127.0.0.1:6520", "127.0.0.1:6521")
"""Names only: the fake's devices, behind the fake's own port."""
SCRIPTS = sysconfig.get_path("scripts")

_PLACEHOLDERS = {"SERIAL": SERIALS[0], "GROUP": "mini"}
_ENDINGS = {"FAIL": "RESULT FAIL", "INCOMPLETE": "RESULT INCOMPLETE", "REGRESSION": "COMPARE REGRESSION"}
# Any other program, or another adb server, could reach beyond the test.
_RUNNABLE = re.compile(r"(echo '[^']*' \| )?(\.venv/bin/)?(adbgate|pytest|python) [^@|;&]*")


class Reader:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.unused: set[str] = set()
        """Files that the page shows, and that no command has read since."""
        self._printed = ""
        self._env = {
            "ANDROID_SERIAL": None,
            "PATH": os.pathsep.join([str(project.path / "bin"), project.search_path]),
            "ADBGATE_LOCK_DIR": str(project.path / "locks"),
            "GITHUB_STEP_SUMMARY": "summary.md",
        }
        shutil.copytree(EXAMPLE / "tree/bin", project.path / "bin", dirs_exist_ok=True)
        shutil.copytree(CHECKOUT / "examples", project.path / "examples")
        # The calendar must not fail the test.
        waivers = project.path / "examples/aohp/waivers.toml"
        waivers.write_text(re.sub(r"expires = \S+", "expires = 2999-01-01", waivers.read_text()))

    def follow(self, block: Block) -> None:
        """Any block but a shell's."""
        if block.file:
            self.project.write({block.file: block.text})
            self.unused.add(block.file)
        elif block.language == "toml":
            self._spec(block.text)
        elif block.language == "python":
            self._python(block.text)
        else:
            assert block.language == "text", f"no way to test a block of {block.language!r}"
            assert f"\n{block.text}" in f"\n{self._printed}", f"no command printed\n{block.text}"

    def run(self, command: str, comment: str = "") -> None:
        assert _RUNNABLE.fullmatch(command), f"{command!r} is not run: list it, with the reason"
        filled = re.sub(r"\b(SERIAL|GROUP)\b", lambda word: _PLACEHOLDERS[word[0]], command)
        page = re.search(r"--html=(\S+)", command)
        # Loading the installed plugins, as a user's pytest does, is slow. Only pytest-html is ever needed.
        env = self._env | ({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": None} if page else {})
        run = self.project.run("bash", "-uo", "pipefail", "-c", filled, env=env)
        if comment in _ENDINGS:
            assert (run.status, run.lines[-1:]) == (1, [_ENDINGS[comment]]), f"{command}: {run}"
        else:
            assert run.status == 0, f"{command}: {run}"
        if page:
            shown = read_page(self.project, page[1])
            assert shown.verdict.startswith(run.lines[-1]), f"{command}: {shown.banner}"
            assert any("\n$ " in row["log"] for row in shown.rows("")), f"{command}: no row has a command"
        self._printed += run.stdout
        words = re.split("[ =]", command)
        read = [self.project.path / name for name in self.unused if name in words]
        included = [name for path in read for name in re.findall(r'include = \["(.+?)"', path.read_text())]
        self.unused -= {
            name
            for name in self.unused
            if name in words
            or name in included
            or (words[0] == "pytest" and name.startswith(("conftest.py", "pyproject.toml", "tests/")))
            or (name.startswith("features/") and Path(name).stem in words)
        }

    def _spec(self, text: str) -> None:
        self.project.write({"block.toml": text, "out/services.jar": "jar"})
        path = self.project.path / "block.toml"
        spec = load_spec(path)
        assert spec.checks or spec.waivers, text
        for line in lines_of(path, DEVICE):
            assert line.status == "PASS", f"{line.status} {line.subject} {line.message}"

    def _python(self, text: str) -> None:
        self.project.write({"test_block.py": text})
        if re.search(r"^def test_\w+\(device\)", text, re.MULTILINE):
            self.run("adbgate verify test_block.py --serial=SERIAL")
            return
        with chdir(self.project.path):
            for name, value in runpy.run_path("test_block.py").items():
                if name.startswith("test_"):
                    value()
