"""Draws a measurement across builds with matplotlib, which the `plots` extra installs."""

import io
from collections.abc import Mapping
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adbgate.history.trends.trends import MeasurementTrend

_SETTINGS = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
}
_INK, _BAND, _STEP = "#0b5cad", "#d5e5f5", "#b3202c"
_MOST_DOTS = 60
_SVG = "{http://www.w3.org/2000/svg}"


def plot(trend: MeasurementTrend, numbers: Mapping[str, int]) -> Markup:
    """`numbers` gives each build its place. No text from a report is drawn: the page's caption has that."""
    places = [numbers[point.build] for point in trend.points]
    least, means, most = (
        [getattr(point, key) for point in trend.points] for key in ("least", "mean", "most")
    )
    with rc_context(_SETTINGS), io.StringIO() as text:  # type: ignore[arg-type]
        figure = Figure(figsize=(8, 2.2))
        axes = figure.add_axes((0.1, 0.2, 0.87, 0.68), xlabel="build number")
        axes.fill_between(places, least, most, color=_BAND, linewidth=0)
        axes.plot(places, means, color=_INK, marker="o" if len(places) <= _MOST_DOTS else "", markersize=4)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        for step in trend.steps:
            axes.axvline(numbers[step.build] - 0.5, color=_STEP, linestyle="--", linewidth=1)
            axes.text(
                numbers[step.build] - 0.5,
                1.03,
                "step",
                color=_STEP,
                ha="center",
                transform=axes.get_xaxis_transform(),
            )
        figure.savefig(text, format="svg")
        return Markup(_without_styles(text.getvalue()))


def _without_styles(svg: str) -> str:
    """Jenkins blocks `style`, and leaves the same words alone when they are attributes."""
    root = ElementTree.fromstring(svg)
    for parent in root.iter():
        parent[:] = [child for child in parent if child.tag not in (f"{_SVG}metadata", f"{_SVG}style")]
        parent.tag = parent.tag.removeprefix(_SVG)
        parent.attrib = {key.rpartition("}")[2]: value for key, value in parent.attrib.items()}
        for rule in filter(None, parent.attrib.pop("style", "").split(";")):
            key, _, value = rule.partition(":")
            parent.set(key.strip(), value.strip())
    return ElementTree.tostring(root, "unicode")
