"""Adds up runs by build, and keeps none of them, so that memory does not grow with their size."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from adbgate.history.lining_up import RunFiles, files_of, line_up, renamed, with_typing
from adbgate.model.cause import LAB_CAUSES, NOT_RUN_CAUSES, Cause
from adbgate.model.record import CheckResult, DeviceRecord, Measurement, Record, Role, Status, Waiver
from adbgate.model.signatures import lasting_id, steady
from adbgate.model.tags import with_tags

UNKNOWN = "(unknown)"


class SeriesKey(NamedTuple):
    """What runs must share to be in one history."""

    source: str
    """device, fake or replay. They are never added up."""
    product: str
    suite: str


@dataclass
class Values:
    count: int = 0
    total: float = 0
    least: float = float("inf")
    most: float = float("-inf")

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0

    def add(self, measured: "Measurement | Values") -> None:
        self.count += measured.count
        self.total += measured.mean * measured.count
        self.least, self.most = min(self.least, measured.least), max(self.most, measured.most)


@dataclass
class BuildCounts:
    started: datetime
    """Of its earliest run, which gives the builds their order."""
    report: str
    """Its first failing report or, with none, its first."""
    has_failed: bool = False
    runs: int = 0
    results: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """By check, device and status."""
    lab_faults: Counter[str] = field(default_factory=Counter)
    """By check: the failures in which the device gave no usable answer."""
    incidents: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By kind and text: on how many devices of how many runs it was seen."""
    values: dict[tuple[str, str, str], Values] = field(default_factory=lambda: defaultdict(Values))
    """By check, name and unit."""

    def rename(self, names: Mapping[str, str]) -> None:
        """Give the checks' files other names, and add up the checks that then have one id."""
        results, lab_faults, values = self.results, self.lab_faults, self.values
        self.results, self.lab_faults, self.values = Counter(), Counter(), defaultdict(Values)
        for (key, device, status), times in results.items():
            self.results[renamed(key, names), device, status] += times
        for key, times in lab_faults.items():
            self.lab_faults[renamed(key, names)] += times
        for (key, name, unit), measured in values.items():
            self.values[renamed(key, names), name, unit].add(measured)


@dataclass
class SeriesCounts:
    builds: dict[str, BuildCounts] = field(default_factory=dict)
    subjects: dict[str, str] = field(default_factory=dict)
    faults: set[str] = field(default_factory=set)
    """The keys of `subjects` that are faults of the run."""
    newest: datetime | None = None
    waivers: list[Waiver] = field(default_factory=list)
    """Those of the newest run."""
    versions: dict[RunFiles, tuple[datetime, dict[str, str]]] = field(default_factory=dict)
    """For each set of files that runs had: the latest start, and the names under which it is counted."""

    def names_for(self, files: RunFiles, started: datetime) -> dict[str, str]:
        """Return names that keep these files apart from all others, until `join_files` has seen every run."""
        latest, names = self.versions.get(files) or (
            started,
            {file.name: f"{len(self.versions)}\0{file.name}" for file in files},
        )
        self.versions[files] = max(latest, started), names
        return names

    def join_files(self) -> None:
        """Count each file's checks under one name."""
        newest_first = sorted(self.versions, key=lambda files: self.versions[files][0], reverse=True)
        lined_up = line_up(newest_first)
        names = {
            self.versions[files][1][own]: name
            for files in newest_first
            for own, name in lined_up[files].items()
        }
        ages = {name: age for age, name in enumerate(names)}
        subjects, self.subjects = self.subjects, {renamed(key, names): "" for key in self.subjects}
        for key in sorted(subjects, key=lambda key: -ages.get(key.partition("::")[0], 0)):
            self.subjects[renamed(key, names)] = subjects[key]
        for build in self.builds.values():
            build.rename(names)
        self.versions = {}


class HistoryCounts:
    def __init__(self) -> None:
        self.series: dict[SeriesKey, SeriesCounts] = defaultdict(SeriesCounts)
        self.runs: set[tuple[str, str]] = set()

    def add(self, name: str, record: Record) -> None:
        """Add the run that is stored at `name`. One that is stored twice counts once."""
        run = (record.run_id, record.started_at)
        if run in self.runs:
            return
        self.runs.add(run)
        started = datetime.fromisoformat(record.started_at)
        files, by_device = files_of(record, Path(name)), defaultdict(list)
        for result in record.checks:
            by_device[result.device].append(result)
        counted: set[tuple[SeriesKey, str]] = set()
        for device in record.devices or [DeviceRecord(name="", serial="", server="", host="")]:
            key, label = _series_key(record, device), _build_of(record, device)
            series = self.series[key]
            build = series.builds.get(label) or series.builds.setdefault(label, BuildCounts(started, name))
            checks, names = by_device[device.name], with_typing(series.names_for(files, started), record)
            if (key, label) not in counted:
                counted.add((key, label))
                build.runs += 1
                checks = [*checks, *by_device[""]] if device.name else checks
                build.incidents.update(_waived_incidents(record))
            is_newest = series.newest is None or started >= series.newest
            if is_newest:
                series.newest, series.waivers = started, record.waivers
            for result in checks:
                check_id = renamed(lasting_id(result), names)
                if is_newest or check_id not in series.subjects:
                    series.subjects[check_id] = result.subject
            series.faults.update(lasting_id(result) for result in checks if result.role is Role.RUN)
            _count(build, checks, f"{device.name} at {device.host}", names)
            for measured in record.measurements:
                if measured.device == device.name:
                    build.values[renamed(measured.check, names), measured.name, measured.unit].add(measured)
            failed = any(result.status is Status.FAIL for result in checks)
            if (failed, build.started) > (build.has_failed, started):
                build.report, build.has_failed = name, failed
            build.started = min(build.started, started)


def _series_key(record: Record, device: DeviceRecord) -> SeriesKey:
    return SeriesKey(
        record.source, device.product or UNKNOWN, with_tags(record.suite.name or UNKNOWN, record.options.tags)
    )


def _build_of(record: Record, device: DeviceRecord) -> str:
    """Return the name of a device's build: its fingerprint, and the source tree's build if there is one.

    A pushed file leaves the fingerprint as it was.
    """
    pushed = f" + {record.chain.build_id}" if record.chain and record.chain.build_id else ""
    return (device.fingerprint or UNKNOWN) + pushed


def _count(build: BuildCounts, checks: list[CheckResult], device: str, names: Mapping[str, str]) -> None:
    incidents: set[tuple[str, str]] = set()
    for result in checks:
        key = renamed(lasting_id(result), names)
        tally = result.tally
        if tally and result.cause is not Cause.LEFT_OUT:
            rounds = (tally.passed, tally.failed, tally.skipped, tally.not_applicable, tally.known)
            build.results.update({(key, device, s): n for s, n in zip(Status, rounds, strict=True) if n})
        elif result.cause not in NOT_RUN_CAUSES:
            build.results[key, device, result.status] += 1
        if result.status is not Status.PASS:
            build.lab_faults[key] += result.cause in LAB_CAUSES
            incidents.update(("crash", text) for text in result.crashes)
            incidents.update(("denial", text) for text in result.denials)
    if incidents:
        build.incidents.update(incidents)


def _waived_incidents(record: Record) -> set[tuple[str, str]]:
    """Return the kind and text of each crash and denial that a waiver covered."""
    return {
        ("waived denial", text) if waiver.denials else ("waived crash", steady(text))
        for waiver in record.waivers
        if waiver.process or waiver.denials
        for text in waiver.covered
    }
