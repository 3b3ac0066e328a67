"""Ways in which pytest runs less than the suite, and exits 0."""

import pytest

from runs import Project

SUITE = {
    "suite/test_a.py": """
        import pytest
        def test_one(device): device.shell('true')
        @pytest.mark.parametrize("n", [1, 2])
        def test_many(device, n): pass
        class TestPanel:
            def test_opens(self, device): device.shell('true')
    """,
    "suite/test_b.py": "def test_two(device): device.shell('true')",
}
ONE, TWO = "SKIP  test_a.py::test_one not run", "SKIP  test_b.py::test_two not run"
MANY, OPENS = "SKIP  test_a.py::test_many[2] not run", "SKIP  test_a.py::TestPanel::test_opens not run"

OPTIONS = {
    "suite --ignore=suite/test_b.py --deselect=suite/test_a.py::test_one -k not(opens)": [TWO, ONE, OPENS],
    "suite --ignore-glob=*_b.py -o python_functions=test_one": [TWO, OPENS],
    "suite -o python_files=test_a.py -o python_classes=None": [TWO, OPENS],
    "suite/test_a.py::test_many[1]": [ONE, MANY, OPENS],
    "suite -m adbgate": [ONE, TWO],
    "suite -k nothing": [ONE, "SKIP  sys.boot_completed not run", "SUMMARY PASS=0 FAIL=0 SKIP=8"],
    "-k not(app)": ["SKIP  com.android.sidebar not run", "SUMMARY PASS=4 FAIL=0 SKIP=1"],
    "suite --collect-only": [ONE],
    "suite --setup-only": [ONE],
    "suite --setup-plan": [ONE],
    "suite --fixtures": ["SKIP  suite was not run"],
    "suite --cache-show": ["SKIP  suite was not run"],
    "suite --markers": ["SKIP  suite was not run"],
    "suite -p timeout --session-timeout=0.000001": [TWO + ": pytest stopped (session-timeout"],
}


@pytest.mark.parametrize("words", OPTIONS)
def test_an_option_that_runs_less_is_incomplete(project: Project, words: str) -> None:
    project.write(SUITE)
    project.verify(*words.split()).ends("INCOMPLETE").shows(*OPTIONS[words])
    assert project.reported() == "INCOMPLETE"


@pytest.mark.parametrize(
    ("words", "added", "line"),
    [(["suite"], "--ignore=suite/test_b.py", TWO), ([], "-k boot", "SKIP  sidebar"), ([], "--help", "SKIP")],
)
def test_pytest_addopts_narrows_nothing(project: Project, words: list[str], added: str, line: str) -> None:
    project.write(SUITE)
    project.verify(*words, env={"PYTEST_ADDOPTS": added}).ends("INCOMPLETE").shows(line)


def test_what_a_conftest_or_a_class_hides_is_still_required(project: Project) -> None:
    hiding = {
        "suite/conftest.py": """
            collect_ignore = ["test_b.py"]
            def pytest_collection_modifyitems(items):
                items[:] = [item for item in items if item.name != "test_many[2]"]
        """,
        "suite/build/test_c.py": "def test_three(device): device.shell('true')",
        "suite/test_d.py": """
            class TestWithInit:
                def __init__(self): pass
                def test_four(self, device): device.shell('true')
        """,
        "suite/test_e.py": "import pytest\npytest.importorskip('no_such_module')\ndef test_five(): pass",
        "suite/test_f.py": "import pytest\npytest.skip('later', allow_module_level=True)",
    }
    project.write(SUITE | hiding)
    project.verify("suite").ends("INCOMPLETE").shows(
        TWO,
        MANY,
        "SKIP  build/test_c.py::test_three not run: pytest did not collect it",
        "SKIP  test_d.py::TestWithInit::test_four not run",
        "SKIP  test_e.py was not collected: could not import 'no_such_module'",
        "SKIP  test_f.py was not collected: later",
    )


def test_overriding_a_projects_own_naming_is_incomplete(project: Project) -> None:
    project.write(SUITE | {"pytest.ini": "[pytest]\npython_files = test_*.py check_*.py"})
    project.write({"suite/check_c.py": "def test_three(): assert False"})
    project.verify("suite", "-o", "python_files=test_*.py").ends("INCOMPLETE").shows("SKIP  suite may have")


@pytest.mark.parametrize("option", ["--lf", "--sw"])
def test_resuming_after_a_failure_is_incomplete(project: Project, option: str) -> None:
    cache = {
        ".pytest_cache/v/cache/lastfailed": '{"suite/test_b.py::test_two": true}',
        ".pytest_cache/v/cache/stepwise": '{"last_failed": "suite/test_b.py::test_two",'
        ' "last_test_count": null, "last_cache_date_str": "2026-01-01T00:00:00"}',
    }
    project.write(SUITE | cache | {"pytest.ini": ""})
    project.verify("suite", option).ends("INCOMPLETE").shows(ONE, "PASS  test_b.py::test_two")


def test_a_suite_with_no_check_of_its_own_is_incomplete(project: Project) -> None:
    project.write({"test_empty.py": "def helper(): pass"})
    project.verify("test_empty.py").ends("INCOMPLETE").shows("SKIP  suite has no check of its own")


def test_plain_pytest_is_as_strict(project: Project) -> None:
    project.write(SUITE)
    project.pytest("suite", "--ignore=suite/test_b.py").ends("INCOMPLETE").shows(TWO)
    assert project.reported() == "INCOMPLETE"
