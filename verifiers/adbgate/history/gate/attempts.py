"""Adds reports up to one fleet: which records are one device, and which were made good later."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from adbgate.model.disproved import missing_on_some
from adbgate.model.record import DeviceRecord, Record
from adbgate.model.result_text import result_line
from adbgate.model.verdict import (
    can_be_made_good,
    products_that_make_good,
    stands_in_for,
    without_devices,
)
from adbgate.run.aliases import boots_of_several_devices, contradicted_boots

_Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Report:
    name: str
    """Its path, as it was given."""
    record: Record

    @property
    def started(self) -> datetime:
        return datetime.fromisoformat(self.record.started_at)


@dataclass(frozen=True, eq=False)
class Attempt:
    """One real device in one report."""

    report: Report
    device: DeviceRecord


class Fleet:
    """The distinct runs and real devices in some reports."""

    def __init__(self, reports: Iterable[Report], products: Set[str] | None = None) -> None:
        """`products` are those of a policy. A plain gate demands one build and one suite anyway."""
        self.reports: list[Report] = []
        """Oldest first, whatever order they came in. A run that was given twice is here once."""
        seen: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for report in sorted(reports, key=lambda r: (r.started, r.record.run_id, r.name)):
            same_run = seen[report.record.run_id, report.record.started_at]
            if report.record not in same_run:
                same_run.append(report.record)
                self.reports.append(report)
        real = [report for report in self.reports if report.record.source == "device"]
        attempts = [Attempt(report, device) for report in real for device in report.record.devices]
        self.contradicted_boots = contradicted_boots(attempt.device for attempt in attempts)
        groups = _grouped(attempts, {("boot", boot) for boot in self.contradicted_boots})
        answered = ([attempt for attempt in group if attempt.device.answered] for group in groups)
        self.devices = list(filter(None, answered))
        """For each distinct real device, the attempts that it answered."""
        self.made_good: dict[Report, dict[str, Report]] = defaultdict(dict)
        """For each report, the devices that never answered in it, with the later report in which they did."""
        for group in groups:
            for lost in (one for one in group if can_be_made_good(one.device, one.report.record)):
                fitting = group if products is None else _of_its_product_and_suite(lost, group, products)
                later = next((a for a in fitting if _makes_good(a, lost)), None)
                if later:
                    self.made_good[lost.report][lost.device.name] = later.report

    @cached_property
    def disproved(self) -> dict[Report, list[str]]:
        """For each report, a line for each N/A that another run on the same build disproves."""
        real = {id(report.record): report for report in self.reports if report.record.source == "device"}
        lines = defaultdict(list)
        for one in missing_on_some([report.record for report in real.values()]):
            lines[real[id(one.record)]].append(f"{result_line(one.result, one.record)}, {one.why}")
        return lines

    def standing(self, report: Report) -> Record:
        """Return a report's record, without the devices that were made good."""
        return without_devices(report.record, self.made_good[report].keys())


def _makes_good(later: Attempt, lost: Attempt) -> bool:
    """Tell whether the device answered in a later run, which finished and left nothing out."""
    is_whole = later.report.record.finished_at is not None and not later.report.record.is_a_part
    return later.device.answered and is_whole and later.report.started > lost.report.started


def _of_its_product_and_suite(lost: Attempt, group: list[Attempt], required: Set[str]) -> list[Attempt]:
    """Return those of a device's attempts that are of the product and suite for which it was lost."""
    record = lost.report.record
    earlier = [one.device.product for one in group if one.report.started < lost.report.started]
    products = products_that_make_good(record, next(filter(None, reversed(earlier)), ""), required)
    return [
        one for one in group if one.device.product in products and stands_in_for(one.report.record, record)
    ]


def _grouped(attempts: list[Attempt], doubtful: set[_Key]) -> list[list[Attempt]]:
    """Group the attempts by device. Two that share a key are one device, also by way of a third."""
    silent = {_name_key(a.device, a.device.name) for a in attempts if not a.device.answered}
    apart = boots_of_several_devices(attempt.device for attempt in attempts)
    leaders = list(range(len(attempts)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[_Key, int] = {}
    for index, attempt in enumerate(attempts):
        for key in set(_keys(attempt.device, silent, apart)) - doubtful:
            leaders[leader(index)] = leader(first_with.setdefault(key, index))
    groups = defaultdict(list)
    for index, attempt in enumerate(attempts):
        groups[leader(index)].append(attempt)
    return list(groups.values())


def _keys(device: DeviceRecord, silent: set[_Key], apart: set[str]) -> Iterator[_Key]:
    """Yield what identifies a device: its boots, its serial and, if it ever failed to answer, its names."""
    for boot in filter(None, (*device.boot_ids, device.closing_boot_id)):
        yield ("boot", boot, device.serial_hash) if boot in apart else ("boot", boot)
    if device.serial:
        yield ("serial", device.host, device.server, device.serial)
    yield from silent & {_name_key(device, name) for name in (device.name, *device.aliases)}


def _name_key(device: DeviceRecord, name: str) -> _Key:
    return ("name", device.host, device.server, name)
