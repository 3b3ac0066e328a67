"""One verdict: a policy is never more lenient than the gate, and a healthy release passes.

The expected verdict comes from `expected`, a model that knows only what happened in each run.
"""

import json
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import strategies as st

from adbgate.history.gate.expected import expected_suites
from adbgate.model.cause import Cause
from adbgate.model.record import Record, RunOptions, Status, Suite
from adbgate.version import __version__
from adbgate_cli.commands import gate
from support import records
from support.stored_runs import store

PANEL = """
[[service]]
name = "sidebar"
tags = ["smoke"]
[[package]]
name = "com.android.sidebar"
[[process]]
name = "sidebard"
if_missing = "n/a"
tags = ["smoke"]
"""
SUITES = [("sidebar", ()), ("panel.toml", ()), ("panel.toml", ("smoke",))]
PRODUCTS = ["phone", "car", "tv"]

LAST_CHECK = {
    "passed": (Status.PASS, Cause.OK),
    "missing": (Status.NOT_APPLICABLE, Cause.MISSING),
    "skipped": (Status.SKIP, Cause.UNOBSERVABLE),
    "killed": (Status.SKIP, Cause.STOPPED),
    "failed": (Status.FAIL, Cause.MISMATCH),
    "lost late": (Status.FAIL, Cause.QUERY_FAILED),
}
"""The endings of a run in which the device gave its product."""
ENDINGS = [*LAST_CHECK, "lost early", "unreachable", "placeholder"]
FAILURES = {"failed", "lost late", "lost early", "unreachable"}


@dataclass(frozen=True)
class Run:
    """One run on one device."""

    product: str
    suite: tuple
    serial: str
    build: int = 1
    ending: str = "passed"

    @property
    def shown_product(self):
        return self.product if self.ending in LAST_CHECK else None


@dataclass(frozen=True)
class Cell:
    product: str
    suite: tuple
    devices: int


# The model. Runs are in the order of time.


def is_made_good(runs, index, required):
    """An unreachable device is made good by a later, finished run of the same suite and product on it."""
    lost = runs[index]
    before = [run.product for run in runs[:index] if run.serial == lost.serial and run.shown_product]
    return lost.ending == "unreachable" and any(
        (run.serial, run.suite) == (lost.serial, lost.suite)
        and run.ending != "killed"
        and run.shown_product in (before[-1:] or required)
        for run in runs[index + 1 :]
    )


def hides_a_death(run, runs):
    return any(
        (other.product, other.build, other.suite[0], other.ending)
        == (run.product, run.build, run.suite[0], "passed")
        for other in runs
    )


def expected(cells, runs):
    required = {cell.product for cell in cells}
    blocking = {
        run.ending
        for index, run in enumerate(runs)
        if run.shown_product is None or run.shown_product in required
        if run.ending != "passed" and not is_made_good(runs, index, required)
        if run.ending != "missing" or hides_a_death(run, runs)
    }
    filling = {
        cell: [run for run in runs if (run.shown_product, run.suite) == (cell.product, cell.suite)]
        for cell in cells
    }
    is_filled = all(len({run.serial for run in own}) >= cell.devices for cell, own in filling.items())
    builds = {(run.product, run.build) for own in filling.values() for run in own}
    if blocking & FAILURES:
        return "FAIL"
    return "PASS" if is_filled and len(builds) == len(required) and not blocking else "INCOMPLETE"


# What is generated.


@st.composite
def nights(draw):
    """Return a policy's cells, runs that fill them, and those runs with others among them."""
    pairs = st.tuples(st.sampled_from(PRODUCTS[:2]), st.sampled_from(SUITES))
    wanted = draw(st.lists(pairs, min_size=1, max_size=3, unique=True))
    cells = [Cell(product, suite, draw(st.integers(1, 2))) for product, suite in wanted]
    healthy = [
        Run(cell.product, cell.suite, f"{cell.product}{n}") for cell in cells for n in range(cell.devices)
    ]
    runs = list(healthy)
    for _ in range(draw(st.integers(1, 4))):
        # A run that differs from another in one or two ways is the likeliest to be mistaken for it.
        index = draw(st.integers(0, len(runs) - 1))
        endings = st.sampled_from(ENDINGS) | st.sampled_from(["unreachable", "passed", "missing"])
        difference = draw(st.sampled_from(_DIFFERENCES))
        run = replace(runs[index], ending=draw(endings), **difference)
        if draw(st.integers(0, 4)) == 4:
            runs[index] = run
        else:
            runs.insert(draw(st.integers(0, len(runs))), run)
    return cells, healthy, runs


_DIFFERENCES = [
    {},
    {"build": 2},
    {"serial": "spare"},
    *({"product": product} for product in PRODUCTS),
    *({"suite": suite} for suite in SUITES),
]


def record_of(run, number):
    """Return what a run with this ending stores."""
    when = (datetime.now(UTC) - timedelta(minutes=99 - number)).isoformat()
    record = Record(source="device", run_id=str(number), adbgate_version=__version__, started_at=when)
    if run.ending == "placeholder":
        return record
    name, tags = run.suite
    suite = expected_suites([name], Path.cwd(), tags)(record)
    required = [*suite.baseline, *suite.own]
    record.suite = Suite(name=suite.name, required=required, own=[*suite.own], files={**suite.hashes})
    record.options = RunOptions(tags=[*tags])
    record.finished_at = None if run.ending == "killed" else when
    record.checks = [records.check(id=one, device=run.serial) for one in required]
    if run.shown_product:
        boot, build = f"boot-{number}", f"acme/{run.product}/x:17/REL/{run.build}:userdebug/test-keys"
        record.devices = [
            records.device(run.serial, boot_ids=[boot], closing_boot_id=boot, fingerprint=build)
        ]
        record.commands = [records.command(device=run.serial)]
        record.checks = [replace(one, commands=[record.commands[0].id]) for one in record.checks]
        record.checks[-1].status, record.checks[-1].cause = LAST_CHECK[run.ending]
        return record
    answered = run.ending == "lost early"
    unknown = {"boot_ids": [], "closing_boot_id": "", "fingerprint": "", "build": {}}
    record.devices = [records.device(run.serial, answered=answered, **unknown)]
    record.checks = [replace(one, status=Status.SKIP, cause=Cause.NO_DEVICE) for one in record.checks]
    cause = Cause.QUERY_FAILED if answered else Cause.UNREACHABLE
    record.checks.append(records.check(id="run:device", device=run.serial, status=Status.FAIL, cause=cause))
    return record


def judged(cells, runs):
    """Return the last word of `adbgate gate --policy`."""
    tables = [
        f'[[require]]\nproduct = "{cell.product}"\ndevices = {cell.devices}\n'
        f'suite = "{cell.suite[0]}"\ntags = {json.dumps(cell.suite[1])}\n'
        for cell in cells
    ]
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()) as printed:
        Path("panel.toml").write_text(PANEL)
        Path("release.toml").write_text('accept = ["reflashed"]\n' + "".join(tables))
        # The names are in the reverse order of time, which must not matter.
        names = [f"runs/{99 - number}" for number in range(len(runs))]
        for number, run in enumerate(runs):
            store(names[number], record_of(run, number))
        status = gate.run(["--policy=release.toml", *names])
    result = printed.getvalue().splitlines()[-1].removeprefix("RESULT ")
    assert status == (result != "PASS")
    return result


def test_a_healthy_release_passes(hold):
    def law(night):
        cells, healthy, _ = night
        retried = [replace(healthy[0], ending="unreachable"), *healthy]
        beside = Run("tv", SUITES[0], "tv0", ending="failed")
        assert judged(cells, [*retried, beside]) == "PASS"

    hold(law, nights(), cost=0.5)


def assert_each_report_is_accounted_for(night):
    cells, healthy, runs = night
    assert judged(cells, runs) == expected(cells, runs)
    # One blocker hides another, so each odd run is also judged alone among the healthy ones.
    for odd in [run for run in dict.fromkeys(runs) if run not in healthy]:
        fewer = [run for run in runs if run == odd or run in healthy]
        assert judged(cells, fewer) == expected(cells, fewer)


def test_each_report_is_accounted_for(hold):
    hold(assert_each_report_is_accounted_for, nights(), cost=0.2)


def night_of(*odd):
    """Return a night on which a phone passed the panel's suite, before these runs."""
    healthy = [Run("phone", SUITES[1], "a")]
    return [Cell("phone", SUITES[1], 1)], healthy, [*healthy, *odd]


@pytest.mark.parametrize(
    "night",
    [
        night_of(Run("phone", SUITES[1], "a", ending="unreachable"), Run("tv", SUITES[1], "a")),
        night_of(Run("phone", SUITES[0], "a", ending="unreachable"), Run("phone", SUITES[2], "a")),
        night_of(Run("phone", SUITES[2], "b", ending="missing")),
        ([Cell("phone", SUITES[2], 1)], [], night_of(Run("phone", SUITES[2], "b", ending="missing"))[2]),
    ],
)
def test_nights_that_are_seldom_drawn(night):
    assert_each_report_is_accounted_for(night)
