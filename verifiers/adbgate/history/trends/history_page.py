"""Writes the history as a page, and as a few lines for a terminal."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from adbgate._util.text import counted
from adbgate.history.trends.trends import WINDOW, Flake, History, MeasurementTrend
from adbgate.reports.folder import link_to
from adbgate.reports.page import environment
from adbgate.reports.plots import Plot, PlotPoint, lay_out
from adbgate.reports.wording import expiry_in_words, number

PAGE = "history.html"


def render_page(history: History, folder: Path) -> str:
    """Return history.html. Its links lead from `folder`."""
    template = environment().get_template("history.html.jinja")
    return template.render(
        history=history,
        plot=_plot,
        link_to=lambda report: link_to(Path(report), folder),
        short=short_name,
        flake_account=flake_account,
        drift=drift,
        change=_change,
    )


def _plot(trend: MeasurementTrend, numbers: dict[str, int]) -> Plot:
    """Lay out a measurement over the builds. `numbers` gives each build's number."""
    points = [PlotPoint(numbers[point.build], point.least, point.mean, point.most) for point in trend.points]
    return lay_out(points, len(numbers), steps=[numbers[step.build] - 0.5 for step in trend.steps])


def short_name(build: str) -> str:
    """Return a build's name with only the ID/INCREMENTAL of its fingerprint.

    A fingerprint is BRAND/PRODUCT/DEVICE:RELEASE/ID/INCREMENTAL:TYPE/TAGS.
    """
    fingerprint, plus, pushed = build.partition(" + ")
    parts = fingerprint.split(":")
    return (parts[1].partition("/")[2] if len(parts) == 3 else fingerprint) + plus + pushed


def flake_account(flake: Flake) -> str:
    lab = f" ({flake.lab_faults} with no usable answer, which may be the lab)" if flake.lab_faults else ""
    counts = f"passed {flake.passed}, failed {flake.failed}{lab}"
    if flake.follows_device:
        return f"follows one device, {flake.follows_device}: {counts}"
    return f"flaky on {counted(len(flake.failed_on), 'device')}: {counts}"


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _change(before: float, after: float, unit: str) -> str:
    """Say how a value changed, such as `from 100 to 120 ms (+20%)`."""
    share = f" ({(after - before) / abs(before):+.0%})" if before else ""
    return f"from {number(_rounded(before))} to {number(_rounded(after))} {unit}".rstrip() + share


def drift(trend: MeasurementTrend) -> str:
    """Say how a measurement changed from the first few builds to the last few. That shows a slow creep."""
    means = [point.mean for point in trend.points]
    few = min(WINDOW, max(len(means) // 2, 1))
    return _change(median(means[:few]), median(means[-few:]), trend.unit)


def lines(history: History) -> Iterator[str]:
    yield f"history: {counted(history.runs, 'run')}; {len(history.damaged)} damaged and left out"
    for series in history.series:
        source = "" if series.source == "device" else f" ({series.source.upper()}, not a device)"
        builds = counted(len(series.builds), "build")
        yield f"product {series.product}, suite {series.suite}{source}: {builds}"
        for check in series.checks:
            if check.failing_since:
                yield f"  failing: {check.subject}, since {short_name(check.failing_since)}"
        for flake in {flake.id: flake for flake in series.flaky}.values():
            build = short_name(flake.build)
            yield f"  passed and failed: {flake.subject}, last in {build}; {flake_account(flake)}"
        for trend in series.measurements:
            for step in trend.steps:
                change = _change(step.before, step.after, trend.unit)
                yield f"  step: {trend.name} went {change} in {short_name(step.build)}"
        for waiver in series.expiring_waivers:
            yield f"  waiver: {waiver.what}, until {expiry_in_words(waiver.expires, waiver.days_left)}"
