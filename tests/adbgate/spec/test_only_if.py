"""How `only_if` is read."""

import json
import re
import tomllib
from pathlib import Path

import jsonschema
import pytest

from adbgate._util.refusal import Refused
from adbgate.run.suite import gather
from adbgate.spec.loading import load_spec
from adbgate.spec.reader import json_schema

OWN = """from adbgate import Kind
class Own(Kind):
    {}
    note: str = ""
    at_least: int
    id: str = ""
    def subject(self): return f"own {{self.at_least}}{{self.id}}"
    def check(self, device): ...
"""
GOOD = {
    'flag = "a.b", enabled = true': "flag a.b",
    'property = "a", min = 34': "property a",
    'file = "/a"': "file /a",
    'selinux = "enforcing"': "selinux",
    'setting = "a", namespace = "global", equals = "1"': "setting global a",
    'process = "a", memory = true, max_pss_mb = 1': "memory of a",
    'memory = "a", max_pss_mb = 1': "memory of a",
    'package = "p", app_function = "f"': "app function p f",
    "app_function = true": "app functions",
    'ui = "panel"': "ui panel",
    'ui = true, text = "OK"': 'ui "OK"',
    'layer = true, matches = "^Side"': "layer /^Side/",
    'log = "ready", tag = "T"': "log T /ready/",
}
BAD = {
    "": "only_if: names no kind; write it as",
    'flags = "a.b"': "names no kind; did you mean 'flag'?",
    'flag = "a.b", service = "c"': "takes one kind, and has 'flag' and 'service'",
    'flag = "a.b", enable = true': "only_if.enable: unknown key; did you mean 'enabled'?",
    'file = "/a", path = "/b"': "gives 'path' already",
    "file = false": "takes its 'path', or true",
    'file = { path = "/a" }': "its other keys stand beside it",
    "file = 7": "only_if, as a [[file]]: path: should be text",
    'flag = "a.b"': "only_if, as a [[flag]]: needs 'enabled'",
    'command = "true"': "only_if.command: cannot be a condition, as it may change the device",
    'binder_call = "a"': "may change the device",
    'service = "a", binder_call = true': "may change the device",
    'do = "reboot"': "may change the device",
    'activity = "a/.B", absent = true': "may change the device",
    'app_function = "f", package = "p", parameters = {}': "may change the device",
    'denials = ["a"]': "watches for faults",
    "stability = true": "watches for faults",
    'service = "a", within = 5': "only_if.within: cannot stand here: a condition does not wait",
    'process = "a", stable_for = 5': "does not wait",
    'service = "a", id = "b"': "only_if.id: cannot stand here",
    'service = "a", tags = ["b"]': "only_if.tags: cannot stand here",
    'service = "a", title = "b"': "only_if.title: cannot stand here",
    'service = "a", replaces = "b"': "only_if.replaces: cannot stand here",
    'service = "a", if_missing = "skip"': "only_if.if_missing: cannot stand here",
    'service = "a", only_if = { file = "/a" }': "a table has one condition",
    'log = "a", allow_gaps = true': "a line that was lost",
    'log = "a", since = "step"': "needs an earlier table that acts",
}


def spec_with(keys):
    return f'[[service]]\nname = "sidebar"\nonly_if = {{ {keys} }}\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def loaded(text, **kinds):
        for name, source in kinds.items():
            Path(f"{name}.py").write_text(source)
        Path("v.toml").write_text(f"kinds = {[f'{name}.py' for name in kinds]}\n{text}")
        return load_spec(Path("v.toml"))

    return loaded


@pytest.mark.parametrize("keys", GOOD)
def test_the_name_stands_for_the_key_that_says_which_thing(load, keys):
    assert load(spec_with(keys)).checks[0].condition.subject() == GOOD[keys]


@pytest.mark.parametrize("keys", BAD)
def test_a_bad_condition_is_refused_at_its_table(load, keys):
    with pytest.raises(Refused, match=rf"^v.toml:2: \[\[service\]\] #1: .*{re.escape(BAD[keys])}"):
        load(spec_with(keys))


@pytest.mark.parametrize("value", ['"flag"', "true", '[{ file = "/a" }]'])
def test_a_condition_is_one_table(load, value):
    with pytest.raises(Refused, match="only_if: should be one table, such as"):
        load(f"[[stability]]\nonly_if = {value}")


def test_the_schema_knows_each_form():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    wrong = ['flag = "a.b", enable = true', 'command = "true"', 'service = "a", within = 5', "file = 7", ""]
    valid = [keys for keys in (*GOOD, *wrong) if validator.is_valid(tomllib.loads(spec_with(keys)))]
    assert valid == list(GOOD)


def test_a_users_kind_is_a_condition_once_it_says_that_it_only_looks(load):
    spec = load(spec_with('battery = 50, id = "x"'), battery=OWN.format("acts = False"))
    assert spec.checks[0].condition.subject() == "own 50x"
    assert "x" in spec.texts_of_own_kinds
    with pytest.raises(Refused, match="set `acts = False` on its class"):
        load(spec_with("charge = 50"), charge=OWN.format(""))


def test_no_kind_of_the_users_changes_the_released_form(load):
    own = OWN.format("acts = False")
    spec = load(
        spec_with('equals = "1", default = "", property = "a"'), property=own, default=own, equals=own
    )
    assert spec.checks[0].condition.subject() == "property a"


def test_a_conditions_host_file_is_part_of_the_suite(load):
    load(spec_with('file = "/a", same_as = "a.bin"'))
    assert "a.bin" in gather([Path("v.toml")]).hashes


def test_a_condition_brings_the_set_up_of_its_kind(load):
    plain, log, ui = load(
        "".join(map(spec_with, ['file = "/a"', 'log = "a"', 'ui = "a", timeout = 90']))
    ).checks
    assert [check.may_judge_log for check in (plain, log, ui)] == [False, True, False]
    assert (ui.is_read_only, ui.acts, ui.longest_wait) == (False, False, 90)


def test_a_tables_own_queries_wait_for_its_condition_and_go_with_its_neighbours(load):
    flag = spec_with('flag = "a.b", enabled = true')
    checks = load(flag + spec_with('file = "/a"') + flag + '[[command]]\nrun = "true"\n' + flag).checks
    assert [query.command for query in checks[0].queries_ahead()] == ["aflags list"]
    assert [[checks.index(one) for one in check.alike] for check in checks] == [[0, 2], [1], [], [], [4]]
