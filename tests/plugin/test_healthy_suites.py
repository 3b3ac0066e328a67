"""Strictness must not fail the suites that people really write."""

from support.runs import ADBGATE, CHECKOUT, Project

ORDINARY = {
    "suite/conftest.py": """
        import pytest
        @pytest.fixture(scope="session")
        def sidebar(device):
            yield device.service("sidebar")
            device.shell("true")
        @pytest.fixture(params=["a", "b::c[d]"])
        def side(request): return request.param
    """,
    "suite/helpers.py": """
        class Shared:
            def test_inherited(self, sidebar): assert sidebar.registered
    """,
    "suite/test_data.py": "test_values = [1]\nclass TestConfig:\n  def __init__(self): pass",
    "suite/test_styles.py": """
        import abc, functools, os, unittest, unittest.mock, warnings, freezegun, pytest
        from hypothesis import given, settings, strategies
        from helpers import Shared

        @pytest.fixture
        def test_user(): return 0
        @pytest.fixture
        def frozen():
            with freezegun.freeze_time("2040-01-01"): yield

        def test_fixtures(side, test_user, tmp_path, monkeypatch): monkeypatch.chdir(tmp_path)
        @pytest.mark.parametrize("name", ["é/x", "same", "same"])
        def test_parameters(name): pass
        def test_expected_status(device): assert device.shell("false", exit_codes=[1]).stdout == ""
        def test_subtests(subtests):
            for n in range(2):
                with subtests.test(n=n): pass
        def test_warns(): warnings.warn("old", DeprecationWarning)
        def test_frozen_clock(frozen): pass
        @pytest.mark.skipif(False, reason="runs")
        @pytest.mark.xfail(False, reason="passes")
        @pytest.mark.timeout(30)
        def test_marks(): pass
        @unittest.mock.patch("os.getlogin")
        def test_patched(getlogin, device): device.shell('true')
        @settings(max_examples=3, deadline=None, database=None)
        @given(n=strategies.integers())
        def test_property(device, n): assert device.shell(["echo", str(n)]).stdout.strip() == str(n)

        class TestAbstract(abc.ABC):
            @abc.abstractmethod
            def name(self): ...
            def test_name(self): assert self.name()
        class TestPanel(Shared, TestAbstract):
            def name(self): return "panel"
            @staticmethod
            def test_static(): pass
            @classmethod
            def test_class(cls): pass
            class TestNested:
                def test_inner(self): pass
        class TestOptedOut:
            __test__ = False
            def test_never(self): assert False
        class Old(unittest.TestCase):
            @pytest.fixture(autouse=True)
            def attach(self, device): self.device = device
            def test_subtests(self):
                with self.subTest(): self.assertTrue(self.device.service("sidebar").registered)
            class TestDouble:
                def test_connection(self): assert False
        class Awaiting(unittest.IsolatedAsyncioTestCase):
            async def test_awaits(self): pass
    """,
    "suite/deep/__init__.py": "",
    "suite/deep/panel_test.py": "def test_deep(sidebar): assert sidebar.registered",
    "suite/.hidden/test_x.py": "def test_x(): assert False",
    "suite/env/pyvenv.cfg": "",
    "suite/env/test_x.py": "def test_x(): assert False",
}


def test_every_ordinary_style_passes(project: Project) -> None:
    project.write(ORDINARY)
    run = project.verify("suite", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": None})
    run.ends("PASS").shows("SUMMARY PASS=23 FAIL=0 SKIP=0", "PASS  panel_test.py::test_deep")


def test_a_projects_own_settings_are_kept(project: Project) -> None:
    ini = """
        [pytest]
        python_files = check_*.py
        python_functions = check_*
        filterwarnings = error
        addopts = --strict-markers --import-mode=importlib --report-dir=out
    """
    project.write({"pytest.ini": ini, "suite/check_a.py": "def check_it(device): device.shell('true')"})
    project.verify("suite").ends("PASS").shows("PASS  suite/check_a.py::check_it", "SUMMARY PASS=4 ")
    assert project.reported("out") == "PASS"


def test_a_suite_is_the_same_from_any_folder_and_through_links(project: Project) -> None:
    test = "def test_it(device): device.shell('true')"
    project.write({"suite/test_a.py": test, "shared/one.py": test, "shared/more/test_c.py": test})
    (project.path / "suite/test_b.py").symlink_to("../shared/one.py")
    (project.path / "suite/more").symlink_to("../shared/more")
    (project.path / "link").symlink_to("suite")
    (project.path / "else where").mkdir()
    identities = []
    for cwd, word in [("suite", "."), ("else where", "../link/")]:
        project.verify(word, cwd=cwd).ends("PASS").shows("SUMMARY PASS=6 ")
        identities.append(project.evidence(f"{cwd}/reports/latest")["suite"])
    assert identities[0] == identities[1]


def test_a_project_has_no_say_in_the_bundled_suite(project: Project) -> None:
    project.write({"conftest.py": "1 / 0", "pytest.ini": "[pytest]\naddopts = -k boot", "pytest.py": "1 / 0"})
    project.verify().ends("PASS").shows("SUMMARY PASS=5 ")


def test_the_bundled_suite_passes_by_its_path(project: Project) -> None:
    path = CHECKOUT / "verifiers/adbgate/suites/test_sidebar.py"
    project.verify(str(path), "-p", "no:cacheprovider").ends("PASS").shows("SUMMARY PASS=5 ")


def test_a_good_run_gates_in_another_checkout_until_what_it_read_changes(project: Project) -> None:
    test = """
        from pathlib import Path
        def test_it(device):
            Path(__file__).with_name("seen.txt").write_text(device.getprop("ro.build.id"))
            assert Path(__file__).with_name("wanted.txt").read_text()
    """
    files = {"check_a.py": test, "wanted.txt": "a", "Panel.TOML": 'service = [{ name = "sidebar" }]'}
    for job in ("one", "two"):
        project.write({f"{job}/{name}": text for name, text in files.items()})
    words = ["-o", "python_files=check_*.py", "--record=run.json", "--report-dir=r"]
    project.verify(".", *words, cwd="one").ends("PASS").shows("SUMMARY PASS=5 ")
    project.run(*ADBGATE, "gate", "one/r", "--suite=one").ends("PASS")
    project.run(*ADBGATE, "gate", "one/r", "--suite=two").ends("PASS")
    project.write({"two/wanted.txt": "b"})
    gated = project.run(*ADBGATE, "gate", "one/r", "--suite=two").ends("INCOMPLETE")
    gated.shows("SKIP  suite has changed since the run: wanted.txt (")
