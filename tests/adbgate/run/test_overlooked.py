"""What looks like checks and would never run, beside what only resembles that."""

import ast

import pytest

from adbgate.run.overlooked import overlooked
from adbgate.run.source_tests import lost_checks
from adbgate.run.suite import gather

TEST = "def test_panel(device):\n    assert device.service('panel')\n"
FIRST = "def test_a(device): device.shell('true')\n"
SPEC = '[[service]]\nname = "a"\n'
BESIDE = {
    "s/test_a.py": FIRST,
    "s/conftest.py": "@pytest.fixture\ndef sidebar(device): return device.service('sidebar')\n",
    "base.toml": SPEC,
    "base": SPEC,
}


@pytest.fixture
def found(tmp_path):
    def in_a_folder(files, named="s"):
        for name, text in (BESIDE | {f"s/{name}": text for name, text in files.items()}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return dict(overlooked(gather([tmp_path / named]), {tmp_path / "s/test_a.py": {"test_a", "Old"}}))

    return in_a_folder


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, TEST) for name in ("tests.py", "test-panel.py", "Test_panel.py", "panel_tests.py")),
        *((name, TEST) for name in ("panel.py", "build/__init__.py", "test_panel.py.txt", "d/conftest.py")),
        ("test.py", "def test_panel(device): device.shell('true')"),
        ("tests.py", "def test_panel(): assert False"),
        ("tests.py", "class Panel(TestCase):\n    def test_up(self): self.assertTrue(0)"),
        ("tests.py", "def test_panel(device) assert False"),
        ("panel.py", "def test_panel(sidebar): assert sidebar"),
        ("panel.py", "class TestBaseband:\n    def test_up(self, devices): assert devices"),
    ],
)
def test_a_test_in_a_file_that_pytest_passes_over_is_found(found, name, text):
    assert list(found({name: text})) == [f"{name}:1"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("def tset_b(device): device.shell('true')", 2),
        ("def Test_b(device, tmp_path): assert False", 2),
        ("def panel_is_up(sidebar): assert sidebar", 2),
        ("@pytest.mark.parametrize('n', [1])\ndef panel(device, n): device.shell('true')", 3),
        ("class PanelTests:\n    def test_b(self, device): assert False", 2),
        ("class TestPanel:\n    def check_b(self, device): assert False", 3),
        ("def test_b(device):\n    def test_c(device): assert False", 3),
    ],
)
def test_a_misnamed_test_beside_others_is_found(found, text, line):
    assert list(found({"test_a.py": FIRST + text})) == [f"test_a.py:{line}"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("if PANEL:\n    def test_b(device): assert False", 3),
        ("if A: pass\nelif B:\n    class TestB:\n        def test_b(self, device): assert False", 4),
        ("try: import panel\nexcept ImportError: pass\nelse:\n    def test_b(device): assert False", 5),
        ("class Old:\n    if PANEL:\n        def test_b(self, device): assert False", 4),
    ],
)
def test_a_test_in_a_branch_that_was_not_taken_is_found(found, text, line):
    [(place, why)] = found({"test_a.py": FIRST + text}).items()
    assert place == f"test_a.py:{line}"
    assert "Define it outside the `if`" in why


@pytest.mark.parametrize(
    "files",
    [
        {"helpers.py": "def check_panel(device): assert device.service('panel')"},
        {"helpers.py": "def test_mode(device): device.shell('true')"},
        {"helpers.py": "def test_app(device):\n    assert device\n    return 1"},
        {"helpers.py": "class Shared:\n    def test_up(self, device): assert device"},
        {"testing.py": "class PanelMixin:\n    def test_up(self, device): assert device"},
        {"test_a.py": FIRST + "def wait_until_up(device): assert device.service('panel')"},
        {"test_a.py": "if A:\n    def test_a(device): assert 1\nelse:\n    def test_a(device): assert 2"},
        {"tool.py": "def test_connection(host): assert host"},
        {"tests.py": "@pytest.fixture\ndef test_user(device): yield 0"},
        {"tests.py": "__test__ = False\n" + TEST},
        {"tests.py": TEST + "test_panel.__test__ = False"},
        {"tests.py": TEST, "test_b.py": "from tests import test_panel"},
        {"tests.py": TEST, "test_b.py": "from .tests import *"},
        {"tests.py": TEST, "test_b.py": "SCRIPT = HERE / 'tests.py'"},
        {"test_panel.py.orig": TEST, "template.py": "{% if a %} def tested"},
        {"test_a.py": "def check(device): assert device\ndef test_a(device): check(device)"},
        {"test_a.py": FIRST + "def dump(device): print(device)"},
        {"test_a.py": FIRST + "def _up(device): assert device\ndef assert_up(device): assert device"},
        {"test_a.py": FIRST + "def has(device, name): assert device.service(name)"},
        {"test_a.py": FIRST + "@then('it is up')\ndef is_up(device): assert device"},
        {"test_a.py": FIRST + "class Old(TestCase):\n    def test_b(self): self.fail()"},
        {"a.toml": 'include = ["src/**/*.py"]'},
        {"a.toml": 'include = ["src"]\nexclude = ["a.toml"]\nline_length = 80'},
        {"a.toml": '[logging.file]\npath = "a"\n[log]\nlevel = "a"\n[package]\nname = "a"\nversion = "1"'},
        {"a.toml": '[[sources]]\ntype = "file"\npath = "a"\n[[tests]]\nname = "a"'},
        {"release.toml": 'name = "1.0"\n[[require]]\nproduct = "a"\nsuite = "verify.toml"\ntags = ["a"]'},
        {"a.toml": '[[prop]]\nname = "a"', "test_b.py": 'WANTED = "a.toml"'},
        {"verify.toml.bak": SPEC, "a.tml": "<p>"},
    ],
)
def test_helpers_data_and_settings_are_welcome(found, files):
    assert found(files) == {}


def test_a_helper_may_serve_only_a_file_that_is_not_in_this_run(found):
    files = {"test_a.py": FIRST + "def is_up(device): assert device", "test_b.py": "from test_a import is_up"}
    assert found(files, "s/test_a.py") == {}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ('include = "../base.toml"', "a.toml: include: should be a valid list"),
        ('include = ["../base.toml", "../*.toml"]', "../*.toml: no such file"),
        ('include = ["../base"]', "each that it includes, must end in .toml"),
        ('include = [".."]', "include: "),
        ('include = ["../base.tml"]', "no such file"),
        ("include = []", "it holds no check"),
        ("include = [../base.toml]", "is not valid TOML"),
        ('includes = ["../base.toml"]', "did you mean 'include'"),
        ('Include = ["../base.toml"]', "did you mean 'include'"),
        ('import = ["../base.toml"]', "unknown key"),
        ('[[include]]\npath = "../base.toml"', "include #1: should be text"),
        ('[[waiver]]\nprocess = "a"\ninclude = ["../base.toml"]', "[[waiver]] #1"),
        ('format_version = 1\nname = "a"', "it holds no check"),
        ('[service]\nname = "a"\ntags = ["smoke"]', "double brackets"),
        ('[service.panel]\nname = "a"', "double brackets"),
        ('[[panel.service]]\nname = "a"', "unknown key"),
        ('[[services]]\nnmae = "a"', "did you mean 'service'"),
        ('[[prop]]\nname = "a"\nequals = "b"', "unknown key"),
        ('[[check]]\nkind = "service"\nname = "a"', "unknown key"),
        ("[do]\nroot = true", "double brackets"),
    ],
)
def test_a_spec_that_the_listing_does_not_take_is_found_with_its_mistake(found, text, why):
    assert why in found({"a.toml": text})["a.toml"]


def test_a_spec_with_a_mistyped_ending_is_found(found):
    assert "must end in .toml" in found({"a.tml": SPEC})["a.tml"]


def test_a_broken_link_that_may_have_led_to_checks_is_found(found, tmp_path):
    (tmp_path / "s").mkdir()
    for name in ("shared", "tests.py", "latest", "image.img"):
        (tmp_path / "s" / name).symlink_to("gone")
    assert list(found({})) == ["shared", "tests.py"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (
            "class Page:\n @property\n def test_id(self): 1\n @test_id.setter\n def test_id(self, n): 1",
            [],
        ),
        ('pytest.mark.tags("a")\ndef test_a(): pass', [1]),
        ('pytestmarks = pytest.mark.tags("a")', [1]),
        ('pytestmark = pytest.mark.tags("a")\npytestmark = pytest.mark.slow', [1]),
        ("def test_a(): pass\nfrom other import test_a", [1]),
        ("pytestmark = [pytest.mark.a]\npytestmark = [*pytestmark, pytest.mark.b]", []),
        ("slow = pytest.mark.slow\nfrom a import b\nfrom a import b\ndevice.mark()", []),
    ],
)
def test_a_mark_or_a_test_that_python_drops_is_found(text, lines):
    assert [line for line, _ in lost_checks(ast.parse(text))] == lines
