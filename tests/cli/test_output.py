"""Whatever the locale, and whoever reads the output or has stopped reading it."""

import json
import re
import sys

import pytest

from support.runs import ADBGATE, BARE_PYTEST, PYTEST, VERIFY, Project, sampled

BOTH = pytest.mark.parametrize("command", [VERIFY, PYTEST], ids=["verify", "pytest"])
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": None, "PYTHONIOENCODING": None}
MARKS = "##[error]a ##vso[task.complete] ##teamcity[b] \n::error::c"
GONE = """import os, sys
r, w = os.pipe(); os.close(r); os.dup2(w, 1); os.dup2(w, {}); os.execv(sys.argv[1], sys.argv[1:])"""
STDOUTS = {
    "closed": ("sh", "-c", 'exec "$@" >&-', "sh"),
    "all closed": ("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"),
    "broken pipe": (sys.executable, "-c", GONE.format(1)),
    "both broken": (sys.executable, "-c", GONE.format(2)),
}
PRINTS = "def test_a(device): print(device.shell('echo é').stdout * 9000, flush=True)"


@pytest.mark.exhaustive
@BOTH
def test_the_c_locale_changes_no_verdict(project: Project, command):
    spec = '[[service]]\nname = "sidebar"\ntitle = "侧边栏"'
    project.write({"é/vérifie.toml": spec, "é/test_a.py": PRINTS.replace("test_a", "test_é")})
    run = project.run(*command, "é", "-s", "--report-dir=ü", env=C_LOCALE)
    run.ends("PASS").shows("PASS  侧边栏 registered")
    project.run(*ADBGATE, "gate", "ü", "--suite=é", env=C_LOCALE).ends("PASS")


@BOTH
def test_nor_does_an_ascii_stream(project: Project, command):
    project.write({"test_a.py": PRINTS})
    run = project.run(*command, "test_a.py", "-s", env={"PYTHONIOENCODING": "ascii"})
    assert run.ends("PASS").shows("\\xe9").stdout.isascii()


@BOTH
@pytest.mark.parametrize("stdout", sampled(STDOUTS, "all closed", "broken pipe"))
@pytest.mark.cold
@pytest.mark.exhaustive
def test_output_that_nobody_reads_changes_no_verdict(project: Project, command, stdout):
    project.write({"test_a.py": PRINTS})
    run = project.run(*STDOUTS[stdout], *command, "test_a.py", "-s")
    assert (run.status, run.stderr, project.reported()) == (0, "", "PASS")


@pytest.mark.parametrize("stdout", sampled(["closed", "broken pipe"], "closed"))
@pytest.mark.cold
def test_nor_does_it_when_a_conftest_loads_the_plugin(project: Project, stdout):
    project.write({"conftest.py": "pytest_plugins = ['pytest_adbgate']", "test_a.py": PRINTS})
    run = project.run(*STDOUTS[stdout], *BARE_PYTEST)
    assert (run.status, run.stderr, project.reported()) == (0, "", "PASS")


@pytest.mark.parametrize("stdout", sampled(["closed", "broken pipe"], "broken pipe"))
@pytest.mark.cold
def test_the_other_commands_keep_their_status(project: Project, stdout):
    for words in (
        "verify",
        "--help",
        "gate --help",
        "suites",
        "agent hook",
        "gate reports/latest",
        "summary reports/latest",
    ):
        run = project.run(*STDOUTS[stdout], *ADBGATE, *words.split())
        assert (words, run.status, run.stderr) == (words, 0, "")


@BOTH
def test_a_device_gives_a_ci_runner_no_command(project: Project, command):
    project.device.properties["ro.said"] = MARKS
    test = """
        import warnings
        def test_a(device):
            said = device.getprop("ro.said")
            print(said)
            warnings.warn(said)
            assert not said, said
    """
    project.write({"test_a.py": test})
    runs = [project.run(*command, "test_a.py", "--tb=long", "-rA", "--showlocals").ends("FAIL")]
    assert "= FAILURES =" in runs[0].stdout
    runs += [project.run(*ADBGATE, name, "reports/latest") for name in ("gate", "summary")]
    runs.append(project.run(*ADBGATE, "compare", "--json", "reports/latest", "reports/latest"))
    assert json.loads(runs[-1].stdout)
    for run in runs[:-1]:
        assert "error]a" in run.stdout
    assert not any(re.search(r"##\w*\[|::error", run.stdout + run.stderr) for run in runs)
    assert "##[error]a" in json.dumps(project.evidence())


def test_a_run_that_is_no_verification_can_still_command_its_runner(project: Project):
    project.write({"test_a.py": "def test_a(): print('::notice::mine')"})
    assert "::notice::mine" in project.pytest("-s").stdout
