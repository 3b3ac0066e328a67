import json
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from adbgate._util.refusal import Refused
from adbgate.history.trends import history_page
from adbgate.history.trends.trends import step_changes
from adbgate.model.record import Measurement, RunOptions, Waiver
from adbgate_cli.commands.history import run
from support import records
from support.browser import ask, needs_chromium
from support.runs import CHECKOUT
from support.stored_runs import store, stored

MARKUP = '<img class="planted" src="/planted">$\\frac$'


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def history(capsys):
    def printed():
        assert run(["runs", "--json", "--report-dir=runs/out"]) == 0
        return json.loads(capsys.readouterr().out)

    return printed


def nightly(*builds):
    """Each build is a text such as `aP bF`: a run on device a that passes, and one on b that crashes."""
    for build, runs in enumerate(builds):
        for number, (device, status) in enumerate(runs.split()):
            # The folders' names sort against the order of time.
            folder, make = f"runs/{9 - build}/{number}", records.failing if status == "F" else records.passing
            record = stored(folder, "phone", device, build=build, ago=900 - build * 60 - number, make=make)
            record.checks[2].crashes = ["sidebar: Oops"] if status == "F" else []
            store(folder, record)


def incremental(fingerprint):
    return fingerprint and history_page.short_name(fingerprint).removeprefix("AP4A/")


def test_first_failures_and_crashes_follow_the_order_of_time(history):
    nightly("aP", "aF", "aP", "aF bF", "aF")
    (series,) = history()["series"]
    assert [
        (incremental(one["first_failed"]), incremental(one["failing_since"])) for one in series["checks"][1:3]
    ] == [(None, None), ("1", "3")]
    (crash,) = series["incidents"]
    assert (incremental(crash["first_build"]), incremental(crash["last_build"]), crash["count"]) == (
        "1",
        "4",
        4,
    )
    assert series["flaky"] == []


@pytest.mark.parametrize(
    ("runs", "device"),
    [
        ("aP bF", "b at lab-7"),
        ("aP aF", None),
        ("aP bF bP", None),
        ("aF bF cP", None),
        ("aP aP aP bP bF bF bF", "b at lab-7"),
    ],
)
def test_a_sick_device_is_told_from_a_flaky_check(history, runs, device):
    nightly(runs)
    (flake,) = history()["series"][0]["flaky"]
    assert (flake["subject"], flake["follows_device"]) == ("crash buffer", device)


def test_fakes_replays_and_products_are_kept_apart_and_a_copy_counts_once(history):
    stored("runs/1", "phone")
    stored("runs/2", "auto")
    stored("runs/3", "phone", make=records.failing, source="fake", options=RunOptions(fake_device="x"))
    stored("runs/4", "phone", make=records.failing, source="replay")
    shutil.copytree("runs/1", "runs/copy")
    Path("runs/latest").symlink_to(".")
    found = history()
    keys = [(one["source"], one["product"], len(one["flaky"])) for one in found["series"]]
    assert keys == [
        ("device", "auto", 0),
        ("device", "phone", 0),
        ("fake", "phone", 0),
        ("replay", "phone", 0),
    ]
    assert found["runs"] == 4


def test_a_damaged_report_is_named_and_old_ones_open(history):
    Path("runs").mkdir()
    shutil.copy(CHECKOUT / "tests/formats/v1/report.html", "runs/old.html")
    stored("runs/edited", "phone", make=records.failing)
    edited = Path("runs/edited/evidence.json")
    edited.write_text(edited.read_text().replace('"result": "FAIL"', '"result": "PASS"'))
    Path("runs/cut.json").write_text('{"format_version": 1')
    history()
    found = history()
    assert (found["runs"], [why.partition(":")[0] for why in found["damaged"]]) == (
        1,
        ["runs/cut.json", str(edited)],
    )
    assert "runs/cut.json" in Path("runs/out/history.html").read_text()
    with pytest.raises(Refused, match="no such file"):
        run(["typo"])


def test_only_the_newest_runs_waivers_that_end_soon_are_shown(history):
    def waiver(days):
        day = (datetime.now(UTC) + timedelta(days=days)).date().isoformat()
        return Waiver(id=str(days), from_option=False, reason="b/1", expires=day, process="p")

    stored("runs/2", "phone", ago=90, waivers=[waiver(1)])
    stored("runs/1", "phone", waivers=[waiver(90), waiver(5), waiver(-2)])
    assert [one["id"] for one in history()["series"][0]["expiring_waivers"]] == ["-2", "5"]


def noisy(*levels):
    chance = random.Random(1)
    return [chance.gauss(level, 3) for level in levels for _ in range(50)]


@pytest.mark.parametrize(
    ("values", "steps"),
    [
        ([100, 100, 200, 200], [2]),
        ([100, 100, 100, 150, 200, 200, 200], [3]),
        ([0, 0, 0, -5, -5], [3]),
        ([100, 100, 100, 300, 100, 100], []),
        ([100, 100, 100, 300], []),
        ([100, 100, 101, 101], []),
        (list(range(10, 100, 3)), []),
        (noisy(100, 100, 100), []),
        (noisy(100, 130, 100), [50, 100]),
    ],
)
def test_steps(values, steps):
    assert step_changes(values) == steps


def measured(*values):
    for build, value in enumerate(values):
        same = dict.fromkeys(("least", "mean", "most"), value)
        one = Measurement(device="a", check="c", name=MARKUP, unit=MARKUP, count=1, points=[], **same)
        stored(f"runs/{build}", "phone", build=f"{build}{MARKUP}", ago=90 - build, measurements=[one])


@pytest.mark.browser
@needs_chromium
def test_a_plot_marks_its_step_with_styles_blocked_and_text_stays_text(history):
    measured(350, 351, 420, 421)
    (step,) = history()["series"][0]["measurements"][0]["steps"]
    assert (step["before"], step["after"]) == (350.5, 420.5)
    probe = 'return [all(".planted").length, all("svg [style]").length, texts("svg text").includes("step")]'
    assert ask(Path("runs/out/history.html").read_text(), probe, blocked=True) == [0, 0, True]


def test_the_page_has_a_plot_and_the_values(history):
    measured(350, 351)
    history()
    page = Path("runs/out/history.html").read_text()
    assert (page.count("<circle"), ">step<" in page, "<td>351</td>" in page) == (2, False, True)
