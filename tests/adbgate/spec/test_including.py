import re
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.run.overlooked import overlooked
from adbgate.run.suite import gather
from adbgate.spec.loading import load_spec
from adbgate_cli.commands import lint

SERVICE = '[[service]]\nname = "sidebar"\n'
WAIVER = '[[waiver]]\nprocess = "a"\nreason = "b/1"\nexpires = 2027-03-01\n'
OWN_KIND = """from adbgate import Kind, passed
class Own(Kind):
    name: str = ""
    def subject(self): return "own"
    def check(self, device): return passed("")
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(texts):
        for name, text in texts.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)

    return files


def names(path):
    return [check.name for check in load_spec(Path(path)).checks]


def test_included_tables_come_first_once_and_do_not_rename_the_specs_own(write):
    write(
        {
            "common/base.toml": SERVICE,
            "common/more.toml": 'include = ["base.toml"]\n[[stability]]\n',
            "f/v.toml": f'include = ["../common/base.toml", "../common/more.toml"]\n{SERVICE}',
        }
    )
    assert names("f/v.toml") == ["service sidebar #2", "stability", "service sidebar"]


def test_an_included_file_brings_its_waivers_kinds_and_host_files(write):
    base = f'kinds = ["own.py"]\n{WAIVER}[[file]]\npath = "/a"\nsame_as = "a.bin"\n'
    write({"common/base.toml": base, "common/own.py": OWN_KIND, "common/a.bin": "a"})
    write({"f/v.toml": f'include = ["../common/base.toml"]\n[[own]]\n{WAIVER}'})
    files = gather([Path("f/v.toml")])
    assert [waiver.id for waiver in files.waivers(())] == ["v.toml (../common/base.toml) #1", "v.toml #1"]
    assert {"../common/base.toml", "../common/own.py", "../common/a.bin", "v.toml"} < files.hashes.keys()
    write({"common/base.toml": base + SERVICE})
    again = gather([Path("f/v.toml")])
    assert {name for name, _ in again.hashes.items() - files.hashes.items()} == {"../common/base.toml"}
    assert names("f/v.toml") == ["file /a", "service sidebar", "own"]


def test_an_own_kind_does_not_reach_a_file_that_is_only_included_beside_it(write):
    write({"service.py": OWN_KIND, "a.toml": f'kinds = ["service.py"]\n{SERVICE}', "b.toml": SERVICE})
    write({"v.toml": 'include = ["a.toml", "b.toml"]\n'})
    assert names("v.toml") == ["own", "service sidebar"]


def test_in_a_folder_an_included_file_runs_only_where_it_is_included(write):
    shared = f'[[do]]\nroot = true\n{SERVICE}id = "up"\n'
    write({"s/setup.toml": "[[do]]\nroot = true\n", "s/shared.toml": shared})
    write(
        {"s/a.toml": 'include = ["setup.toml", "shared.toml"]\n', "s/b.toml": 'include = ["shared.toml"]\n'}
    )
    write({"s/taplo.toml": 'include = ["**/*.toml"]\n'})
    files = gather([Path("s")])
    assert (list(files.checks.values()), list(overlooked(files, {}))) == (["a.toml", "b.toml"], [])


@pytest.mark.parametrize("text", ["", "# [[service]]", 'name = "a"\ninclude = []'])
def test_an_included_file_that_brings_nothing_is_named_also_under_tags(write, text, capsys):
    write(
        {"own.py": OWN_KIND, "kinds.toml": 'kinds = ["own.py"]', "waivers.toml": WAIVER, "empty.toml": text}
    )
    write({"all.toml": 'include = ["kinds.toml", "waivers.toml", "empty.toml"]'})
    write({"v.toml": f'include = ["all.toml"]\n{SERVICE}tags = ["a"]'})
    assert list(dict(overlooked(gather([Path("v.toml")]).tagged(["a"]), {}))) == ["empty.toml"]
    assert lint.run(["v.toml"]) == 2
    assert "empty.toml holds no check" in capsys.readouterr().err


@pytest.mark.parametrize("named", ["s", "s/a.toml"])
def test_a_cycle_is_refused_with_its_file_and_line(write, named):
    write(
        {"s/a.toml": f'include = ["b.toml"]\n{SERVICE}', "s/b.toml": '# b\ninclude = [\n  "./a.toml",\n]\n'}
    )
    words = 's/b.toml:3: include: "./a.toml" makes a cycle: s/a.toml -> s/b.toml -> s/a.toml'
    with pytest.raises(Refused, match=re.escape(words)):
        gather([Path(named)])


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ('\ninclude = ["gone.toml"]', "v.toml:2: include: gone.toml: no such file"),
        ('include = ["."]', "v.toml:1: include: .: "),
        ('include = ["a\\u0000"]', "v.toml:1: include: "),
        ('include = "base.toml"', "v.toml: include: should be a valid list"),
        ('include = ["bad.toml"]', "bad.toml:2: [[service]] #1: name: is required"),
        (
            f'include = ["base.toml"]\n{SERVICE}id = "up"',
            "v.toml:2: [[service]] #1: id: 'up' already names the check at base.toml:1",
        ),
    ],
)
def test_a_mistake_is_refused_where_it_stands(write, spec, words):
    write({"v.toml": spec, "base.toml": f'{SERVICE}id = "up"\n', "bad.toml": "\n[[service]]\n"})
    with pytest.raises(Refused) as refusal:
        load_spec(Path("v.toml"))
    assert words in str(refusal.value)


def test_too_long_a_chain_is_refused(write):
    write({f"{n}.toml": f'include = ["{n + 1}.toml"]\n' for n in range(120)})
    with pytest.raises(Refused, match="at most 100 files"):
        load_spec(Path("0.toml"))


def test_two_specs_of_a_suite_cannot_share_an_id(write):
    write({"s/a.toml": f'{SERVICE}id = "up"\n', "s/b.toml": f'\n{SERVICE}id = "up"\n'})
    with pytest.raises(
        Refused, match=re.escape("s/b.toml:2: id: 'up' already names the check at s/a.toml:1")
    ):
        gather([Path("s")])
