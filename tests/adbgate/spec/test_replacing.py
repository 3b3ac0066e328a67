import re
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.run.suite import gather
from adbgate.spec.loading import load_spec
from support.runs import ADBGATE


def service(name, **keys):
    return f'[[service]]\nname = "{name}"\n' + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


def including(*names):
    return f"include = {[f'{name}.toml' for name in names]}\n"


def known(name):
    rest = 'fails_with = "not registered"\nreason = "b/1"\nexpires = 2099-01-01\n'
    return f'[[waiver]]\nknown_failure = "{name}"\n{rest}'


BASE = service("sidebar", id="panel", tags=["smoke"]) + service("window")
CAR = including("base") + service("car", replaces="panel")
TV = including("base") + service("tv", replaces="panel")


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def loaded(top, **files):
        for name, text in ({"base": BASE, "car": CAR, "tv": TV, "top": top} | files).items():
            Path(f"{name}.toml").write_text(text)
        return load_spec(Path("top.toml"))

    return loaded


@pytest.mark.parametrize(
    ("top", "first"),
    [
        (CAR, "service car"),
        (including("car"), "service car"),
        (including("car") + service("limo", replaces="panel"), "service limo"),
        (including("plain", "car"), "service car"),
        (including("car", "base"), "service car"),
        (including("car", "tv") + service("both", replaces="panel"), "service both"),
        (including("plain") + '[[ui]]\nid = "view"\nreplaces = "panel"', "ui view"),
        (including("base") + '[[do]]\nrun = "true"\nreplaces = "panel"', "run `true`"),
    ],
)
def test_the_last_replacement_has_the_place_the_id_and_the_tags(load, top, first):
    checks = load(top, plain=including("base")).checks
    expected = [(first, "panel", {"smoke"}), ("service window", "", set())]
    assert [(check.name, check.id, check.tags) for check in checks] == expected


@pytest.mark.parametrize(
    ("top", "words"),
    [
        (
            including("base") + service("a", replaces="pannel"),
            "'pannel' is an unknown id; did you mean 'panel'?",
        ),
        (including("base") + service("a", replaces="x"), "unknown id; valid: panel"),
        (including("base") + service("a", replaces="service window"), "is not an id"),
        (including("bare") + service("a", replaces="panel"), "no included table has an id"),
        (service("a", replaces="panel"), "this file includes no other"),
        (BASE + service("a", replaces="panel"), "is in this same file, at top.toml:1"),
        (CAR + service("a", replaces="panel"), "top.toml:2 replaces 'panel' already"),
        (including("car", "tv"), "tv.toml:2: [[service]] #1: replaces: car.toml:2 replaces 'panel' too"),
        (including("base", "loose"), "which this file does not include"),
        (including("base") + service("a", id="b", replaces="panel"), "take out its own"),
        (including("base") + service("a", id="panel"), 'write `replaces = "panel"` instead'),
        (including("base") + '[[stability]]\nsince = "step"\nreplaces = "panel"', "needs an earlier table"),
    ],
)
def test_a_bad_use_is_refused(load, top, words):
    with pytest.raises(Refused, match=re.escape(words)):
        load(top, bare=service("a"), loose=service("a", replaces="panel"))


def test_an_action_is_replaced_where_it_stands_and_needs_none_of_its_files(load):
    base = '[[do]]\nid = "app"\ninstall = "phone.apk"\n[[stability]]\nsince = "step"\n'
    spec = load(including("base") + service("a") + '[[do]]\nreplaces = "app"\nrun = "true"\n', base=base)
    action, watch, _ = spec.checks
    assert (action.name, watch.after, action.watchers) == ("run `true`", action, [watch])
    assert [file.name for file in spec.host_files] == ["base.toml"]


def test_nothing_else_of_the_old_table_is_kept(load):
    Path("sub").mkdir()
    old = service("sidebar", id="panel", title="Panel", tags=["smoke"]) + 'only_if = { file = "/a" }\n'
    new = including("../base") + '[[file]]\nreplaces = "panel"\npath = "/a"\nsame_as = "a.bin"\ntags = []\n'
    [check] = load(including("sub/new"), base=old, **{"sub/new": new}).checks
    assert (check.name, check.condition, check.tags) == ("file /a", None, set())
    assert Path(check.kind.same_as) == Path("sub/a.bin").absolute()


@pytest.mark.parametrize(("name", "first"), [("car", "service car"), ("a", "service a")])
def test_no_other_check_is_renamed(load, name, first):
    spec = load(
        including("base") + service(name, replaces="panel"), base=service("a", id="panel") + service("a")
    )
    assert [check.name for check in spec.checks] == [first, "service a #2"]


@pytest.mark.parametrize("name", ["panel", "service sidebar", "service car"])
@pytest.mark.parametrize(
    ("holder", "stays"),
    [("base", 0), ("of_base", 0), ("sibling", 0), ("car", 1), ("top", 1), ("of_top", 1)],
)
def test_a_waiver_goes_with_the_table_that_it_was_written_for(load, name, holder, stays):
    files = {
        "base": including("of_base") + BASE + known("service window"),
        "sibling": including("base"),
        "top": including("sibling", "car", "of_top"),
        "car": CAR,
        "of_base": "",
        "of_top": "",
    }
    files[holder] += known(name)
    named = [waiver.known_failure for waiver in load(**files).waivers.values()]
    assert sorted(named) == sorted(["service window", *[name] * stays])


def test_a_folder_holds_a_family_but_no_second_owner_of_an_id(load):
    load(including("base"))
    specs = gather([Path()]).specs
    firsts = {path.stem: spec.checks[0].name for path, spec in specs.items()}
    assert firsts == {"car": "service car", "top": "service sidebar", "tv": "service tv"}
    load(service("a", id="panel"))
    with pytest.raises(Refused, match="id: 'panel' already names the check at"):
        gather([Path()])


def test_a_known_failure_of_the_base_does_not_excuse_the_product(project):
    project.write({"base.toml": BASE + known("panel"), "car.toml": CAR})
    run = project.verify("car.toml", "--tags=smoke").ends("FAIL").shows("FAIL  service car not registered")
    assert "note: it replaces service sidebar of base.toml" in run.stdout
    assert "note: waiver #1 of base.toml is for the replaced table" in run.stdout


@pytest.mark.exhaustive
def test_the_gate_takes_no_run_from_before_a_replacement(project):
    project.write({"base.toml": BASE, "car.toml": including("base")})
    project.verify("car.toml").ends("PASS")
    gate = (*ADBGATE, "gate", "reports/latest", "--suite=car.toml")
    assert project.run(*gate).status == 0
    project.write({"car.toml": including("base") + service("activity", replaces="panel")})
    assert "has changed since the run: car.toml" in project.run(*gate).stdout
    project.verify("car.toml").ends("PASS")
    assert project.run(*gate).status == 0
    assert list(project.evidence()["suite"]["included"]) == ["car.toml::service window"]


@pytest.mark.exhaustive
def test_a_check_that_an_action_replaces_is_removed_and_not_fixed(project):
    project.write(
        {"base.toml": service("gone", id="panel") + service("window"), "car.toml": including("base")}
    )
    project.verify("car.toml", "--report-dir=old").ends("FAIL")
    project.write({"car.toml": including("base") + '[[do]]\nreplaces = "panel"\nrun = "true"\n'})
    project.verify("car.toml", "--report-dir=new").ends("PASS")
    assert project.run(*ADBGATE, "compare", "old", "new").shows("removed: service gone").status == 1
