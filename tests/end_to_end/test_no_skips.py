import os
import subprocess
import sys
from pathlib import Path

import pytest

import no_skips

SKIPPING_TESTS = """
import pytest

def test_passes(): pass

@pytest.mark.xfail
def test_known_failure(): assert False

@pytest.mark.skip(reason="no chromium")
def test_marked(): pass

def test_skips_itself(): pytest.skip("no adbd")
"""
SKIPPING_MODULE = "import pytest\npytest.skip('no toybox', allow_module_level=True)\n"


def run_pytest(folder: Path, setting: str, *options: str) -> subprocess.CompletedProcess[str]:
    (folder / "test_some.py").write_text(SKIPPING_TESTS)
    (folder / "test_module.py").write_text(SKIPPING_MODULE)
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {
        "ADBGATE_TESTS_NO_SKIP": setting,
        "PYTHONPATH": str(Path(no_skips.__file__).parent),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-p", "no_skips", "--continue-on-collection-errors", *options]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("options", [(), ("-p", "xdist.plugin", "-n", "1")], ids=["one-process", "xdist"])
def test_every_kind_of_skip_fails_the_run_and_keeps_its_reason(tmp_path, options):
    run = run_pytest(tmp_path, "1", *options)

    assert run.returncode == 1
    assert "1 failed, 1 passed, 1 xfailed, 2 errors" in run.stdout
    for reason in ("no chromium", "no adbd", "no toybox"):
        assert f"forbids skips. Skipped: {reason}" in run.stdout


def test_skips_stay_skips_by_default(tmp_path):
    run = run_pytest(tmp_path, "")

    assert run.returncode == 0
    assert "1 passed, 3 skipped, 1 xfailed" in run.stdout
