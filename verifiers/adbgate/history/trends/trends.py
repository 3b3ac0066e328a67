"""What the counts show: first failures, flaky checks, incidents, steps and waivers that will soon expire.

These classes are also the output of `adbgate history --json`. A build is named by its fingerprint.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from statistics import median

from adbgate.history.trends.counting import BuildCounts, HistoryCounts, SeriesCounts, SeriesKey
from adbgate.reports.wording import waived_thing

FORMAT_VERSION = 1
DAYS_OF_WARNING = 30
FAILURES_OF_A_SICK_DEVICE = 3

Builds = dict[str, BuildCounts]

# For finding a step in a measurement:
WINDOW = 4
FEWEST = 2
"""Builds on each side. One alone may be an outlier."""
SMALLEST_SHARE = 0.05
TIMES_THE_NOISE = 2


@dataclass
class BuildRuns:
    name: str
    first_run: str
    runs: int
    report: str


@dataclass
class CheckTrend:
    id: str
    subject: str
    by_build: dict[str, dict[str, int]]
    """How often it ended in each status."""
    first_failed: str | None
    failing_since: str | None
    """The first of the builds in which it has failed without a break, up to the last that judged it."""


@dataclass
class Flake:
    """A check that both passed and failed on one build."""

    id: str
    subject: str
    build: str
    passed: int
    failed: int
    lab_faults: int
    failed_on: list[str]
    follows_device: str | None
    """The one device on which it fails while others pass."""


@dataclass
class IncidentTrend:
    kind: str
    what: str
    first_build: str
    last_build: str
    count: int


@dataclass
class BuildPoint:
    build: str
    mean: float
    least: float
    most: float
    count: int


@dataclass
class Step:
    """A lasting change of a measurement, at the first build of its new level."""

    build: str
    before: float
    after: float


@dataclass
class MeasurementTrend:
    check: str
    name: str
    unit: str
    points: list[BuildPoint]
    steps: list[Step]


@dataclass
class ExpiringWaiver:
    id: str
    what: str
    reason: str
    expires: str
    days_left: int


@dataclass
class Series:
    """The history of one suite on one product."""

    source: str
    product: str
    suite: str
    builds: list[BuildRuns]
    checks: list[CheckTrend]
    flaky: list[Flake]
    incidents: list[IncidentTrend]
    measurements: list[MeasurementTrend]
    expiring_waivers: list[ExpiringWaiver]


@dataclass
class History:
    format_version: int
    runs: int
    damaged: list[str]
    """For each report that is left out, its name and why."""
    series: list[Series]


def history_of(counts: HistoryCounts, damaged: list[str], today: date) -> History:
    series = [_series(key, counts.series[key], today) for key in sorted(counts.series)]
    return History(FORMAT_VERSION, len(counts.runs), damaged, series)


def _series(key: SeriesKey, counts: SeriesCounts, today: date) -> Series:
    counts.join_files()
    builds = dict(sorted(counts.builds.items(), key=lambda item: (item[1].started, item[0])))
    waivers = [
        ExpiringWaiver(one.id, waived_thing(one), one.reason, one.expires, left)
        for one in sorted(counts.waivers, key=lambda one: one.expires)
        if (left := (date.fromisoformat(one.expires) - today).days) <= DAYS_OF_WARNING
    ]
    return Series(
        *key,
        builds=[
            BuildRuns(name, one.started.isoformat(), one.runs, one.report) for name, one in builds.items()
        ],
        checks=list(_checks(builds, counts.subjects, counts.faults)),
        flaky=list(_flakes(builds, counts.subjects)),
        incidents=_incidents(builds),
        measurements=list(_measurements(builds)),
        expiring_waivers=waivers,
    )


def _checks(builds: Builds, subjects: dict[str, str], faults: set[str]) -> Iterator[CheckTrend]:
    """Yield each check's statuses by build, with the builds in which it began to fail."""
    results: dict[str, dict[str, dict[str, int]]] = {key: {} for key in subjects}
    for name, build in builds.items():
        for (key, _, status), times in build.results.items():
            statuses = results[key].setdefault(name, {})
            statuses[status] = statuses.get(status, 0) + times
    for key, by_build in results.items():
        first = since = None
        for name in builds:
            # A fault of the run has a result only when it happens.
            statuses = by_build.get(name, {"PASS": 1} if key in faults else {})
            if "FAIL" in statuses or "KNOWN" in statuses:
                first, since = first or name, since or name
            elif "PASS" in statuses:
                since = None
        yield CheckTrend(key, subjects[key], by_build, first, since)


def _flakes(builds: Builds, subjects: dict[str, str]) -> Iterator[Flake]:
    for name, build in builds.items():
        failures: dict[str, Counter[str]] = defaultdict(Counter)
        passes: dict[str, Counter[str]] = defaultdict(Counter)
        for (key, device, status), times in build.results.items():
            if status in ("FAIL", "KNOWN"):
                failures[key][device] += times
        for (key, device, status), times in build.results.items() if failures else ():
            if status == "PASS" and key in failures:
                passes[key][device] += times
        for key, passed in passes.items():
            failed = failures[key]
            yield Flake(
                id=key,
                subject=subjects[key],
                build=name,
                passed=passed.total(),
                failed=failed.total(),
                lab_faults=build.lab_faults[key],
                failed_on=sorted(failed),
                follows_device=_sick_device(passed, failed),
            )


def _sick_device(passed: Counter[str], failed: Counter[str]) -> str | None:
    """Return the device that fails alone, if one does.

    If it passes too, the others must have passed often enough to show that the device is the cause.
    """
    if len(failed) > 1:
        return None
    (device,) = failed
    others = passed.total() - passed[device]
    is_telling = min(failed[device], others) >= FAILURES_OF_A_SICK_DEVICE
    return device if not passed[device] or is_telling else None


def _incidents(builds: Builds) -> list[IncidentTrend]:
    """Return the crashes and denials, the most recently seen first."""
    found: dict[tuple[str, str], IncidentTrend] = {}
    for name, build in builds.items():
        for key, times in sorted(build.incidents.items()):
            earlier = found.pop(key, IncidentTrend(*key, name, name, 0))
            found[key] = IncidentTrend(*key, earlier.first_build, name, earlier.count + times)
    return list(reversed(found.values()))


def _measurements(builds: Builds) -> Iterator[MeasurementTrend]:
    points = defaultdict(list)
    for name, build in builds.items():
        for key, one in build.values.items():
            if one.count:
                points[key].append(BuildPoint(name, one.mean, one.least, one.most, one.count))
    for key, own in points.items():
        means = [point.mean for point in own]
        steps = [Step(own[index].build, *levels_around(means, index)) for index in step_changes(means)]
        yield MeasurementTrend(*key, own, steps)


def levels_around(values: Sequence[float], index: int) -> tuple[float, float]:
    """Return the medians of the few values before `index`, and of the few from it on."""
    return median(values[max(index - WINDOW, 0) : index]), median(values[index : index + WINDOW])


def step_changes(values: Sequence[float]) -> list[int]:
    """Return the index of each value that starts a new level. A slow drift or a spike starts none."""
    if len(values) < 2 * FEWEST:
        return []
    noise = median(abs(second - first) for first, second in pairwise(values))
    gaps = {}
    for index in range(FEWEST, len(values) - FEWEST + 1):
        before, after = values[max(index - WINDOW, 0) : index], values[index : index + WINDOW]
        gap = max(min(after) - max(before), min(before) - max(after))
        if gap > TIMES_THE_NOISE * noise:
            old, new = levels_around(values, index)
            if abs(new - old) >= SMALLEST_SHARE * abs(old):
                gaps[index] = gap
    # A value between two levels makes two neighbouring steps of one change.
    return [index for index, gap in gaps.items() if gaps.get(index - 1, 0) < gap >= gaps.get(index + 1, 0)]
