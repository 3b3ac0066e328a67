import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from adbgate._util.refusal import Refused
from adbgate.history.release.policy import json_schema
from adbgate.model.record import Chain, RunOptions, Waiver
from adbgate.reports.folder import ReportFolder
from adbgate_cli.commands import gate, lint, summary
from support import records
from support.browser import ask, needs_chromium
from support.runs import ADBGATE, CHECKOUT, open_project
from support.stored_runs import store, stored

TWO = '[[require]]\nproduct = "phone"\n\n[[require]]\nproduct = "auto"\n'
PHONE = '[[require]]\nproduct = "phone"'
MARKUP = '</script><img class="planted" src="/planted">|[a](b)'


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def release(capsys):
    """The output, once the page, junit.xml, the summary and the exit status are seen to agree with it."""

    def judged(policy, result):
        Path("release.toml").write_text(policy)
        reports = map(str, Path("runs").glob("*"))
        status = gate.run(["--policy=release.toml", *reports, "--report-dir=out"])
        printed = capsys.readouterr().out
        assert (re.findall("^RESULT (.*)", printed, re.MULTILINE), status) == ([result], result != "PASS"), (
            printed
        )
        assert f'"adbgate-result" content="{result}"' in Path("out/report.html").read_text()
        junit = ElementTree.parse("out/junit.xml")
        assert bool(junit.findall(".//failure") + junit.findall(".//error")) == (result != "PASS")
        summary.run(["out"])
        assert capsys.readouterr().out.startswith(f"## adbgate: {result}\n")
        return printed

    return judged


def test_a_release_passes_when_every_cell_does(release):
    stored("runs/1", "phone", "a")
    assert "to fill the cell, run: adbgate verify sidebar --serial=SERIAL\n" in release(TWO, "INCOMPLETE")
    stored("runs/2", "auto", "b")
    release(TWO, "PASS")
    stored("runs/3", "auto", "c", make=records.failing)
    release(TWO, "FAIL")


def test_a_key_at_the_top_is_a_default_that_a_cell_may_replace(release):
    stored("runs/1", "phone", "a")
    stored("runs/2", "auto", "b", ago=120)
    release('max_age = "90m"\n' + TWO, "INCOMPLETE")
    release('max_age = "90m"\n' + TWO + 'max_age = "3h"', "PASS")
    release(TWO + "devices = 2", "INCOMPLETE")
    release(TWO + 'fingerprint = "other"', "INCOMPLETE")


def test_one_report_cannot_fill_two_products(release):
    record = stored("runs/1", "phone", "a", "b")
    record.devices[1].build["ro.product.name"] = "auto"
    store("runs/1", record)
    assert release(TWO, "INCOMPLETE").count("matrix: INCOMPLETE") == 2


def test_one_device_cannot_fill_two_products(release):
    stored("runs/1", "phone", "a")
    record = stored("runs/2", "auto", "a")
    assert "boot id" in release('accept = ["reflashed"]\n' + TWO, "INCOMPLETE")
    record.devices[0].boot_ids, record.devices[0].closing_boot_id = ["later"], "later"
    store("runs/2", record)
    assert "a also stands for auto" in release(TWO, "INCOMPLETE")
    release('accept = ["reflashed"]\n' + TWO, "PASS")


def test_a_failing_report_that_fits_no_cell_is_shown(release):
    stored("runs/1", "phone", "a")
    stored("runs/2", "tv", "b", make=records.failing)
    assert "fits no cell: runs/2 is FAIL" in release('[[require]]\nproduct = "phone"', "PASS")
    assert "NullPointerException" in Path("out/report.html").read_text().partition("<script")[0]


@pytest.mark.parametrize(
    ("changes", "result", "why"),
    [
        ({"make": records.failing, "options": RunOptions(tags=["x"])}, "FAIL", "it is of phone"),
        ({"make": records.skipping, "options": RunOptions(tags=["x"])}, "INCOMPLETE", "it is of phone"),
        ({"lost": ["b"]}, "FAIL", "run its suite again on that device"),
    ],
)
def test_each_output_says_which_report_blocks_and_why(release, capsys, changes, result, why):
    stored("runs/1", "phone", "a")
    stored("runs/2", "phone", "b", **changes)
    printed = release(PHONE, result)
    summary.run(["out"])
    page = Path("out/report.html").read_text().partition("<script")[0]
    for text in (printed, capsys.readouterr().out, page, Path("out/junit.xml").read_text()):
        assert "runs/2 fits no cell, and blocks the release: " in text
        assert why in text


def test_a_placeholder_blocks_and_a_damaged_report_is_refused(release):
    stored("runs/1", "phone", "a")
    ReportFolder.create("runs/2")
    assert "runs/2 fits no cell, and blocks the release: the run did not finish" in release(
        PHONE, "INCOMPLETE"
    )
    Path("runs/2/evidence.json").write_text("{")
    with pytest.raises(Refused, match="runs/2"):
        release(PHONE, "")


def test_a_killed_run_is_of_another_product_only_if_each_device_said_so(release):
    stored("runs/1", "phone", "a")
    record = stored("runs/2", "tv", "b", "c", lost=["c"], finished_at=None)
    del record.devices[1], record.checks[-1]
    store("runs/2", record)
    release(PHONE, "INCOMPLETE")
    stored("runs/2", "tv", "b", "c", finished_at=None)
    release(PHONE, "PASS")


def test_a_run_of_another_product_makes_nothing_good(release):
    policy = 'accept = ["reflashed"]\n' + TWO
    stored("runs/1", "phone", "a", "b", lost=["b"], ago=90)
    stored("runs/2", "auto", "b")
    assert "matrix: PASS       auto" in release(policy, "FAIL")
    stored("runs/1", "phone", "b", ago=120)
    stored("runs/3", "phone", "b", lost=["b"], ago=90)
    record = stored("runs/2", "auto", "b")
    record.devices[0].boot_ids, record.devices[0].closing_boot_id = ["later"], "later"
    store("runs/2", record)
    assert "runs/3 fits no cell, and blocks" in release(policy, "FAIL")
    stored("runs/4", "phone", "b", ago=30)
    release(policy, "PASS")


def test_a_device_that_never_answered_is_made_good_in_its_cell(release):
    stored("runs/1", "phone", "a", lost=["a"], ago=90)
    stored("runs/2", "phone", "a")
    printed = release('[[require]]\nproduct = "phone"', "PASS")
    assert ("earlier attempt" in printed, "fits no cell" in printed) == (True, False)


@pytest.mark.parametrize(
    ("feature", "build", "result"), [("f", "b1", "PASS"), ("f", "b2", "INCOMPLETE"), ("g", "b2", "PASS")]
)
def test_the_cells_of_a_product_hold_one_build_of_a_feature(release, feature, build, result):
    policy = 'product = "phone"\nchain = true\n'
    for n, chain in ("1", Chain(feature="f", build_id="b1")), ("2", Chain(feature=feature, build_id=build)):
        chain.sources, chain.checks = {"repo": "0a"}, chain.links()
        record = stored(f"runs/{n}", "phone", n, build=n, chain=chain)
        asked = {"device": n, "commands": [record.commands[0].id]}
        record.checks += [records.check(id=link, **asked) for link in chain.checks]
        store(f"runs/{n}", record)
        policy += f'[[require]]\nfingerprint = "{record.devices[0].fingerprint}"\n'
    assert ("builds are mixed" in release(policy, result)) == (result != "PASS")


def test_two_builds_of_one_product_each_have_their_cell(release):
    builds = [stored(f"runs/{n}", "phone", n, build=n).devices[0].fingerprint for n in "12"]
    release("".join(f'[[require]]\nproduct = "phone"\nfingerprint = "{one}"\n' for one in builds), "PASS")


def test_suites_of_one_name_are_told_apart_and_paths_are_relative_to_the_policy(tmp_path):
    policy = 'product = "fake_phone"\n' + "".join(
        f'[[require]]\nsuite = "../{n}/verify.toml"\n' for n in "ab"
    )
    with open_project(tmp_path) as project:
        project.write(
            {
                f"{name}/verify.toml": f'[[service]]\nname = "{service}"'
                for name, service in (("a", "sidebar"), ("b", "window"))
            }
        )
        project.write({"ci/release.toml": policy})
        project.verify("a/verify.toml", "--report-dir=r/a").ends("PASS")
        command = (*ADBGATE, "gate", "--policy=ci/release.toml", "r/a")
        assert "run: adbgate verify b/verify.toml" in project.run(*command).ends("INCOMPLETE").stdout
        project.verify("b/verify.toml", "--report-dir=r/b").ends("PASS")
        project.run(*command, "r/b").ends("PASS")


def test_a_report_of_the_first_release_has_its_product_in_its_fingerprint(release):
    old = CHECKOUT / "tests/formats/v1"
    shutil.copy(old / "verify.toml", ".")
    Path("runs/old").mkdir(parents=True)
    shutil.copy(old / "evidence.json", "runs/old")
    printed = release('[[require]]\nproduct = "fake_phone"\nsuite = "verify.toml"', "FAIL")
    assert ("report: runs/old" in printed, "fits no cell" in printed) == (True, False)


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (TWO + "device = 2", "release.toml:6: device: unknown key; did you mean 'devices'?"),
        ('\nmax-age = "1h"\n' + TWO, "release.toml:2: max-age: unknown key; did you mean 'max_age'?"),
        (TWO + 'max_age = "1 day"', "release.toml:6: max_age: '1 day' is not an age"),
        (TWO + 'accept = ["all"]', "release.toml:6: accept #1: should be"),
        (TWO + 'suite = "none.toml"', "release.toml:6: suite: no suite 'none.toml'"),
        (TWO + 'tags = ["smoke"]', "has the tag"),
        (TWO + "devices = 0", "release.toml:6: devices:"),
        (TWO + "[[require]]", "release.toml:6: product: is required"),
        (TWO + '[[require]]\nproduct = "auto"', "release.toml:6: [[require]]: repeats the cell at line 4"),
        ('[require]\nproduct = "a"', "release.toml:1: require: needs 1 to 1000 tables"),
        ('[[requires]]\nproduct = "a"', "did you mean 'require'?"),
        ("format_version = 2\n" + TWO, "upgrade adbgate"),
    ],
)
def test_a_mistake_is_refused_and_leaves_no_older_pass(release, capsys, policy, words):
    stored("runs/1", "phone", "a")
    release('[[require]]\nproduct = "phone"', "PASS")
    with pytest.raises(Refused, match=re.escape(words)):
        release(policy, "")
    assert '"adbgate-result" content="INCOMPLETE"' in Path("out/report.html").read_text()
    assert ElementTree.parse("out/junit.xml").findall(".//error")
    assert (lint.run(["release.toml"]), words in capsys.readouterr().err) == (2, True)


def test_the_published_schema_is_current():
    """To renew it: adbgate lint --schema=policy > docs/schemas/policy.schema.json"""
    schema = json.loads((CHECKOUT / "docs/schemas/policy.schema.json").read_text())
    assert schema == json.loads(json_schema())
    jsonschema.validate({"max_age": "24h", "require": [{"product": "a", "devices": 2}]}, schema)


def test_the_page_never_takes_the_place_of_a_runs_report():
    stored("runs/1", "phone", "a")
    with pytest.raises(Refused, match="holds another report"):
        gate.run(["runs/1", "--report-dir=runs/1"])
    assert gate.run(["runs/1", "--report-dir=runs/out"]) == 0
    assert gate.run(["runs/1", "runs/out", "--report-dir=runs/out"]) == 0
    with pytest.raises(Refused, match="not the report of a run"):
        gate.run(["runs/out"])
    with pytest.raises(Refused, match="cannot go with --policy"):
        gate.run(["runs/1", "--policy=release.toml", "--devices=2"])


@pytest.mark.browser
@needs_chromium
def test_the_page_reads_with_styles_blocked_and_text_stays_text(release):
    waiver = Waiver(id="w", from_option=False, reason=MARKUP, expires="2020-01-01", process=MARKUP)
    for folder, product in (("runs/1 #", "phone"), ("runs/2", "auto")):
        record = stored(folder, product, product + MARKUP, make=records.failing, waivers=[waiver])
        record.checks[2].message = MARKUP
        store(folder, record)
    release(TWO, "FAIL")
    probe = """return [all(".planted").length, texts(".matrix .status"), texts("#causes td > b:not(.status)"),
        page.body.innerText.includes("2020-01-01, EXPIRED"), all("a").map((a) => a.getAttribute("href"))]"""
    *seen, links = ask(Path("out/report.html").read_text(), probe, blocked=True)
    assert seen == [
        0,
        ["FAIL", "FAIL"],
        [f"crash buffer {MARKUP}", "suite does not hold the waiver w (see --suite)"],
        True,
    ]
    assert "../runs/1%20%23" in links
