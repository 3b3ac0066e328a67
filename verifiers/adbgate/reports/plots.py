"""Works out where a measurement's points lie in its plot. The page's template draws them."""

import math
from dataclasses import dataclass

from adbgate.model.record import Measurement, Point, Soak
from adbgate.reports.wording import number

WIDTH, HEIGHT = 760, 210
LEFT, RIGHT, TOP, BOTTOM = 84, 730, 12, 168
MOST_DOTS = 60


@dataclass(frozen=True)
class Plot:
    line: str
    """The means, as an SVG's `points`."""
    band: str
    """The outline of the least and the most."""
    dots: list[tuple[float, float]]
    across: list[tuple[float, int]]
    """The places and labels of the rounds."""
    up: list[tuple[float, str]]
    """The places and labels of the values."""
    failures: list[float]
    """The places of rounds that failed."""


def plot(measurement: Measurement, soak: Soak) -> Plot:
    points = measurement.points
    last = max(2, soak.rounds, *soak.failed_rounds, *(point.last_round for point in points))
    values = _ticks(measurement.least, measurement.most)

    def x(round_: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (round_ - 1) / (last - 1), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - values[0]) / (values[-1] - values[0]), 1)

    def at(point: Point, value: float) -> tuple[float, float]:
        return x((point.first_round + point.last_round) / 2), y(value)

    means = [at(point, point.mean) for point in points]
    outline = [at(point, point.most) for point in points] + [at(point, point.least) for point in points[::-1]]
    rounds = {1, *(int(tick) for tick in _ticks(0, last) if 1 < tick <= last)}
    return Plot(
        line=_listed(means),
        band=_listed(outline),
        dots=means if len(means) <= MOST_DOTS else [],
        across=[(x(round_), round_) for round_ in sorted(rounds)],
        up=[(y(value), number(value)) for value in values],
        failures=[x(round_) for round_ in soak.failed_rounds],
    )


def _ticks(least: float, most: float) -> list[float]:
    """A few round numbers that span these two, and are far enough apart for their labels to differ."""
    span = max(most - least, abs(most) / 1000, abs(least) / 1000)
    span = span if span > 1e-300 else 1
    power = 10.0 ** math.floor(math.log10(span / 4))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= span / 5)
    first, last = math.floor(least / step), math.ceil(most / step)
    is_flat = first == last
    return [step * place for place in range(first - is_flat, last + is_flat + 1)]


def _listed(places: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in places)
