"""A suite's listing, and what its source names: the identity in a report of 0.2.0."""

import shutil

import pytest

from adbgate._util.refusal import Refused
from adbgate.history.gate.earlier_releases import as_in_0_2
from adbgate.run import source_inputs
from adbgate.run.suite import choose_default, gather

BESIDE = [
    *("helpers.py", "other.py", "pkg/__init__.py", "pkg/inner.py", "lib/deep.py", "check.sh", "README.md"),
    *("a.json", "golden", "data/b.txt", "data/more/c.txt", "data/__pycache__/d.pyc", "data/.hidden"),
    *("evidence.json", "report.html", "r/evidence.json", "r/report.html", "r/attachments/e.json"),
]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def covered(*named):
    return set(as_in_0_2(gather(named)).hashes) - {"adbgate/suites/test_sidebar.py"}


@pytest.mark.parametrize("named", [".", "test_a.py"])
@pytest.mark.parametrize(
    ("source", "files"),
    [
        ('"""See README.md"""\nimport os\ndevice.service("data")', ""),
        ("def test_a():\n    import helpers", "helpers.py"),
        ("from pkg import inner", "pkg/__init__.py pkg/inner.py other.py"),
        ("from .helpers import *", "helpers.py"),
        ("from . import helpers", "helpers.py"),
        ('pytest_plugins = ["helpers"]', "helpers.py"),
        ('importlib.import_module(f"lib.{name}")', "lib/deep.py"),
        ('sys.path.insert(0, str(HERE / "lib"))', "lib/deep.py"),
        ('NAMES = ["a.json", "data/b.txt"]', "a.json data/b.txt"),
        ('open("golden")', "golden"),
        ('HERE / "data" / "b.txt"', "data/b.txt"),
        ('HERE / "data" / name', "data/b.txt data/more/c.txt"),
        ('os.path.join(HERE, "data")', "data/b.txt data/more/c.txt"),
        ('HERE / f"{name}.json"', "a.json"),
        ('open(f"{HERE}/a.json")', "a.json"),
        ('HERE.with_suffix(".json")', "a.json"),
        ('"{}.json".format(name)', "a.json"),
        ('HERE.rglob("*.txt")', "data/b.txt data/more/c.txt"),
        ('HERE.rglob("*.json")', "a.json"),
        ('subprocess.run("sh check.sh", shell=True)', "check.sh"),
        ('open("suite/a.json")', "a.json"),
        ('Path("/"), Path("."), Path(".."), "*", "\\0.json", "[.json"', ""),
    ],
)
def test_it_covers_what_the_python_names_and_nothing_else(tmp_path, named, source, files):
    recording = '{\n "format": "adbgate-recording",'
    more = {"test_a.py": source, "pkg/inner.py": "import other", "run.json": recording}
    write(tmp_path / "suite", dict.fromkeys(BESIDE, "") | more)
    assert covered(tmp_path / "suite" / named) == {"test_a.py", *files.split()}


def test_a_folder_too_large_for_data_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(source_inputs, "MOST_IN_A_FOLDER", 1)
    write(tmp_path, {"test_a.py": 'Path("out"), Path("data")', "out/a": "", "out/b": "", "data/c": ""})
    assert covered(tmp_path) == {"test_a.py", "data/c"}


def test_it_covers_a_specs_host_files_and_kinds(tmp_path):
    kind = (
        "from adbgate import Kind\nclass Mine(Kind):\n    golden: str\n"
        "    def subject(self): return 'mine'\n    def check(self, device): import helpers"
    )
    same_as = '[[file]]\npath = "/a"\nsame_as = "{}"\n'
    spec = 'kinds = ["mine.py"]\n[[mine]]\ngolden = "g.txt"\n'
    spec += "".join(map(same_as.format, ["../out/a.jar", "missing", tmp_path / "b.jar"]))
    write(tmp_path / "s", {"verify.toml": spec, "mine.py": kind, "helpers.py": "", "g.txt": "", "x.py": ""})
    write(tmp_path, {"out/a.jar": "", "conftest.py": "", "pytest.ini": "[pytest]\ntimeout = 1"})
    files = {"verify.toml", "mine.py", "helpers.py", "g.txt", "../out/a.jar", "missing", f"{tmp_path}/b.jar"}
    assert covered(tmp_path / "s") == covered(tmp_path / "s/verify.toml") == files


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\npython_files = check_*.py\npythonpath = lib\naddopts = -p mine"),
        ("tox.ini", "[pytest]\npython_files = check_*.py\npythonpath = lib\naddopts = -pmine"),
        ("setup.cfg", "[tool:pytest]\npython_files = check_*.py\npythonpath = lib\naddopts = -q -p mine"),
        (
            "pytest.toml",
            '[pytest]\npython_files = ["check_*.py"]\npythonpath = ["lib"]\naddopts = ["-p", "mine"]',
        ),
        (
            "pyproject.toml",
            '[tool.pytest]\npython_files = ["check_*"]\npythonpath = ["lib"]\naddopts = ["-pmine"]',
        ),
        (
            "pyproject.toml",
            '[tool.pytest.ini_options]\npython_files = "check_*"\npythonpath = "lib"\naddopts = "-p mine"',
        ),
    ],
)
def test_it_covers_pytests_settings_and_what_they_load_in_any_checkout(tmp_path, name, text):
    files = {name: text, "conftest.py": "", "lib/mine.py": "", "s/check_a.py": "", "s/tox.ini": "[tox]"}
    write(tmp_path / "job", files | {"../conftest.py": ""})
    assert covered(tmp_path / "job/s") == {
        "check_a.py",
        "../conftest.py",
        "../lib/mine.py",
        f"{name} [pytest]",
    }
    hashes = gather([tmp_path / "job/s"]).hashes
    other = shutil.copytree(tmp_path / "job", tmp_path / "else/where")
    write(other, {name: text + "\n[other]\nversion = 2"})
    assert gather([other / "s"]).hashes == hashes
    write(other, {name: text + "\ntimeout = 2"})
    assert gather([other / "s"]).hashes != hashes


@pytest.mark.parametrize(("name", "text"), [("pyproject.toml", "tool = 1"), ("pytest.ini", "[pytest")])
def test_settings_that_cannot_be_read_are_refused(tmp_path, name, text):
    write(tmp_path, {name: text})
    with pytest.raises(Refused, match="pytest's settings cannot be read"):
        gather([tmp_path])


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("", "sidebar"),
        ("verify-old.toml verify.toml.bak s/verify.toml", "sidebar"),
        ("verify.toml verify.toml.txt", "verify.toml"),
        ("Verify.TOML.txt", "Verify.TOML.txt"),
    ],
)
def test_the_default_suite_is_the_folders_own_spec_however_it_was_saved(tmp_path, names, chosen):
    write(tmp_path, dict.fromkeys(names.split(), ""))
    assert choose_default(tmp_path) == chosen


def test_a_broken_link_for_the_default_suite_does_not_fall_back_to_the_sidebar(tmp_path):
    (tmp_path / "verify.toml").symlink_to("gone.toml")
    assert choose_default(tmp_path) == "verify.toml"
