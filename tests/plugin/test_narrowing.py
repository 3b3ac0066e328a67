"""Ways in which pytest runs less than the suite, and exits 0."""

import pytest

from support.runs import Project, sampled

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
    "suite --ignore=suite/test_b.py --deselect=suite/test_a.py::test_one -k not(opens)": [
        TWO,
        "SKIP  test_a.py::test_one, test_a.py::TestPanel::test_opens not run: left out by --deselect and -k",
    ],
    "suite --ignore-glob=*_b.py -o python_functions=test_one": [TWO, OPENS],
    "suite -o python_files=test_a.py -o python_classes=None": [TWO, OPENS],
    "suite/test_a.py::test_many[1]": ["SKIP  test_a.py::test_one", "3 passed, 1 skipped, 3 deselected"],
    "suite -m adbgate": ["SKIP  test_a.py::test_one, test_a.py::test_many[1] and 3 more not run"],
    "suite -k nothing": [
        "SKIP  sys.boot_completed, system_server and 6 more",
        "SUMMARY PASS=0 FAIL=0 SKIP=8",
    ],
    "-k not(app)": ["SKIP  com.android.sidebar not run", "SUMMARY PASS=4 FAIL=0 SKIP=1"],
    "suite --collect-only": [ONE],
    "suite --setup-only": [ONE],
    "suite --setup-plan": [ONE],
    "suite --fixtures": ["SKIP  suite was not run"],
    "suite --cache-show": ["SKIP  suite was not run"],
    "suite --markers": ["SKIP  suite was not run"],
    "suite -p timeout --session-timeout=0.000001": [TWO + ": pytest stopped (session-timeout"],
}


@pytest.mark.parametrize("words", sampled(OPTIONS, *list(OPTIONS)[::3]))
def test_an_option_that_runs_less_is_incomplete(project: Project, words: str) -> None:
    project.write(SUITE)
    project.verify(*words.split()).ends("INCOMPLETE").shows(*OPTIONS[words])
    assert project.reported() == "INCOMPLETE"


@pytest.mark.parametrize(
    ("words", "added", "line"),
    [(["suite"], "--ignore=suite/test_b.py", TWO), ([], "-k boot", "SKIP  system"), ([], "--help", "SKIP")],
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
        "SKIP  test_c.py::test_three not run: pytest did not collect it",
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
    project.verify("suite", option).ends("INCOMPLETE").shows("PASS  suite/test_b.py::test_two")


def test_a_suite_with_no_check_of_its_own_is_incomplete(project: Project) -> None:
    project.write({"test_empty.py": "def helper(): pass"})
    project.verify("test_empty.py").ends("INCOMPLETE").shows("SKIP  suite has no check of its own")


def test_plain_pytest_is_as_strict(project: Project) -> None:
    project.write(SUITE)
    project.pytest("suite", "--ignore=suite/test_b.py").ends("INCOMPLETE").shows(TWO)
    assert project.reported() == "INCOMPLETE"


ASKS = "def test_a(device): device.shell('true')\n"
PROJECT = {
    "pytest.ini": "[pytest]\naddopts = -p first\npythonpath = .\nfilterwarnings = error\nlog_level = INFO",
    "conftest.py": "pytest_plugins = ['second']",
    "first.py": "",
    "second.py": "",
    "other.ini": "[pytest]",
    "suite/conftest.py": "",
    "suite/test_a.py": ASKS,
}


@pytest.mark.parametrize(
    ("words", "lost"),
    [
        ("--noconftest", "../conftest.py was not loaded; conftest.py was not loaded"),
        ("--confcutdir=suite", "../conftest.py was not loaded"),
        ("-c other.ini -o pythonpath=.", "pytest did not read the project's own pytest.ini"),
        ("-o addopts=", "-o replaces the project's own addopts"),
        ("-p no:first -p no:second", "-p no:first removes a plugin that it uses; -p no:second"),
        ("-p no:warnings", "-p no:warnings"),
    ],
)
@pytest.mark.exhaustive
def test_an_option_that_takes_a_part_of_the_project_away_is_incomplete(project, words, lost):
    project.write(PROJECT)
    project.verify("suite", *words.split()).ends("INCOMPLETE").shows(
        f"SKIP  suite may have more checks: {lost}"
    )


def test_options_that_take_nothing_away_pass(project):
    project.write(PROJECT)
    words = "-c pytest.ini -o log_level=DEBUG -o filterwarnings=error -o timeout=50 -p no:cacheprovider"
    project.verify("suite", *words.split()).ends("PASS")


def test_a_conftest_is_required_in_a_project_without_an_ini_file(project):
    project.write({"conftest.py": "", "suite/test_a.py": ASKS})
    project.verify("suite", "--rootdir=suite").ends("INCOMPLETE").shows("SKIP  suite may have more checks")
    project.verify(".", cwd="suite").ends("PASS")


def test_each_member_must_hold_a_check(project):
    empty = ["s/verify.toml", "s/test_empty.py", "t/README.md", "empty.toml"]
    typo = "LIMIT = 1\ndef tset_a(device): assert False"
    helpers = {"s/test_a.py": "import test_utils\n" + ASKS, "s/test_utils.py": "def ask(device): pass"}
    project.write(dict.fromkeys(empty, "") | helpers | {"s/test_typo.py": typo, "values.py": "A = 1"})
    run = project.verify("s", "t", "empty.toml", "values.py").ends("INCOMPLETE")
    names = ["s/test_empty.py", "s/test_typo.py", "s/verify.toml", "empty.toml", "values.py", "t/"]
    assert run.checks[4:] == [f"SKIP  {name} holds no check" for name in names]


def test_what_pytest_only_warns_of_or_never_notices_is_no_pass(project):
    source = """\
        import pytest, helpers
        def test_twice(device): assert False
        def test_twice(device): device.shell("true")
        class Callable:
            def __call__(self): assert False
        test_object = Callable()
        @(lambda test: None)
        def test_decorated(): assert False
        @pytest.mark.usefixture("strict")
        def test_marked(device): device.shell("true")
        async def check(): assert False
        def test_unawaited(device): device.shell("true"); check()
    """
    project.write({"test_a.py": source, "helpers.py": "def sure(a):\n    assert (a, 'why')"})
    project.verify("test_a.py", "--assert=plain").ends("INCOMPLETE").shows(
        "SKIP  helpers.py:2 asserts a tuple",
        "SKIP  test_a.py:2 never runs: line 3 defines test_twice again",
        "SKIP  test_a.py::test_object not run",
        "SKIP  test_a.py::test_decorated not run",
        "SKIP  test_a.py:9 has a mark that pytest ignores",
        "SKIP  test_a.py:12 has a call that did not run",
    )


def test_an_assert_in_a_finalizer_fails_the_run(project):
    source = "class A:\n  def __del__(self): assert False\ndef test_a(device): A(); device.shell('true')"
    project.write({"test_a.py": source})
    project.verify("test_a.py").ends("FAIL").shows("FAIL  finalizer raised AssertionError")


@pytest.mark.parametrize("more", sampled([[], ["-pxdist.plugin", "-n1"]], []))
def test_a_test_that_pytest_passes_over_for_its_name_is_no_pass(project, more):
    misnamed = ASKS + "def tset_b(device): assert False"
    project.write({"s/test_a.py": misnamed, "s/tests.py": "def test_c(device): assert False"})
    run = project.pytest("s", *more).ends("INCOMPLETE")
    run.shows("SKIP  test_a.py:2 never runs", "SKIP  tests.py:1 never runs", "SUMMARY PASS=4 FAIL=0 SKIP=2")
