"""Lays out the plot of a measurement, over a soak's rounds or over builds. plot.html.jinja draws it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from adbgate.model.record import Measurement, Soak
from adbgate.reports.wording import number

MOST_DOTS = 60


class PlotPoint(NamedTuple):
    """A measurement's values at one place on the horizontal axis, which starts at 1."""

    place: float
    least: float
    mean: float
    most: float


@dataclass(frozen=True)
class Plot:
    """A plot's parts, in an SVG's coordinates."""

    WIDTH, HEIGHT = 760, 210
    LEFT, RIGHT, TOP, BOTTOM = 84, 730, 12, 168

    line: str
    """The means, as an SVG's `points`."""
    band: str
    """The outline of the least and the most."""
    dots: list[tuple[float, float]]
    across: list[tuple[float, int]]
    """The positions and labels of the rounds or builds."""
    up: list[tuple[float, str]]
    """The positions and labels of the values."""
    failures: list[float]
    """The positions of rounds that failed."""
    steps: list[float]
    """The positions between two builds at which the value changed for good."""


def plot_of_a_soak(measurement: Measurement, soak: Soak) -> Plot:
    """Lay out a measurement over the rounds, with a mark for each round that failed."""
    points = measurement.points
    last = max(soak.rounds, *soak.failed_rounds, *(point.last_round for point in points))
    middles = [PlotPoint((p.first_round + p.last_round) / 2, p.least, p.mean, p.most) for p in points]
    return lay_out(middles, last, failures=soak.failed_rounds)


def lay_out(
    points: Sequence[PlotPoint], last: int, *, failures: Sequence[int] = (), steps: Sequence[float] = ()
) -> Plot:
    """Lay out these points on an axis from 1 to `last`."""
    last = max(2, last)
    values = _ticks(min(point.least for point in points), max(point.most for point in points))

    def x(place: float) -> float:
        return round(Plot.LEFT + (Plot.RIGHT - Plot.LEFT) * (place - 1) / (last - 1), 1)

    def y(value: float) -> float:
        share = (value - values[0]) / (values[-1] - values[0])
        return round(Plot.BOTTOM - (Plot.BOTTOM - Plot.TOP) * share, 1)

    means = [(x(point.place), y(point.mean)) for point in points]
    outline = [(x(point.place), y(point.most)) for point in points]
    outline += [(x(point.place), y(point.least)) for point in reversed(points)]
    labelled = {1, *(int(tick) for tick in _ticks(0, last) if 1 < tick <= last)}
    return Plot(
        line=_listed(means),
        band=_listed(outline),
        dots=means if len(means) <= MOST_DOTS else [],
        across=[(x(place), place) for place in sorted(labelled)],
        up=[(y(value), number(value)) for value in values],
        failures=[x(place) for place in failures],
        steps=[x(place) for place in steps],
    )


def _ticks(least: float, most: float) -> list[float]:
    """Return a few round numbers that span these two, far enough apart for their labels to differ."""
    span = max(most - least, abs(most) / 1000, abs(least) / 1000)
    span = span if span > 1e-300 else 1
    power = 10.0 ** math.floor(math.log10(span / 4))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= span / 5)
    first, last = math.floor(least / step), math.ceil(most / step)
    is_flat = first == last
    return [step * place for place in range(first - is_flat, last + is_flat + 1)]


def _listed(places: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in places)
