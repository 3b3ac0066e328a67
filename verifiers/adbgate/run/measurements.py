"""Sums a run's measurements up, in memory that does not grow with its rounds."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import groupby

from adbgate.model.record import Measurement, Point
from adbgate.session.events import Measured

MOST_POINTS = 250


@dataclass
class _Series:
    """One measurement's points. When they grow too many, each comes to stand for twice as many rounds."""

    rounds_per_point: int = 1
    points: list[Point] = field(default_factory=list)

    def add(self, round_: int, value: float) -> None:
        point = Point(first_round=round_, last_round=round_, count=1, least=value, mean=value, most=value)
        if self.points and self._place(self.points[-1]) == self._place(point):
            point = _joined(self.points.pop(), point)
        self.points.append(point)
        while len(self.points) > MOST_POINTS:
            self.rounds_per_point *= 2
            self.points = [reduce(_joined, group) for _, group in groupby(self.points, self._place)]

    def _place(self, point: Point) -> int:
        """Return the number of the group of rounds that a point falls into."""
        return (point.first_round - 1) // self.rounds_per_point


def _joined(first: Point, later: Point) -> Point:
    count = first.count + later.count
    return replace(
        first,
        last_round=later.last_round,
        count=count,
        least=min(first.least, later.least),
        mean=first.mean + (later.mean - first.mean) * later.count / count,
        most=max(first.most, later.most),
    )


class Measurements:
    def __init__(self) -> None:
        self._series: dict[tuple[str, str, str, str], _Series] = {}

    def add(self, event: Measured, round_: int) -> None:
        for sample in event.samples:
            key = event.device, event.check_id, sample.name, sample.unit
            self._series.setdefault(key, _Series()).add(round_, sample.value)

    def of(self, devices: Iterable[str]) -> list[Measurement]:
        names = set(devices)
        return [
            Measurement(
                device=device,
                check=check_id,
                name=name,
                unit=unit,
                count=whole.count,
                least=whole.least,
                mean=whole.mean,
                most=whole.most,
                points=list(series.points),
            )
            for (device, check_id, name, unit), series in self._series.items()
            if device in names
            for whole in [reduce(_joined, series.points)]
        ]
