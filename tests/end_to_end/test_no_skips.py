import shutil

import pytest

import no_skips
from support.runs import BARE_PYTEST, Project, Run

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


def run_pytest(project: Project, setting: str, *options: str) -> Run:
    project.write({"test_some.py": SKIPPING_TESTS, "test_module.py": SKIPPING_MODULE})
    shutil.copy(no_skips.__file__, project.path)
    words = "-opythonpath=.", "-pno_skips", "--continue-on-collection-errors", *options
    return project.run(*BARE_PYTEST, *words, env={"ADBGATE_TESTS_NO_SKIP": setting})


@pytest.mark.parametrize("options", [(), ("-p", "xdist.plugin", "-n", "1")], ids=["one-process", "xdist"])
def test_every_kind_of_skip_fails_the_run_and_keeps_its_reason(project, options):
    run = run_pytest(project, "1", *options)

    assert run.status == 1
    assert "1 failed, 1 passed, 1 xfailed, 2 errors" in run.stdout
    for reason in ("no chromium", "no adbd", "no toybox"):
        assert f"forbids skips. Skipped: {reason}" in run.stdout


def test_skips_stay_skips_by_default(project):
    run = run_pytest(project, "")

    assert run.status == 0
    assert "1 passed, 3 skipped, 1 xfailed" in run.stdout
