"""Compares two records, and decides whether the second is a regression."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from adbgate.history.comparison.checks import NOT_RUN, CheckChange, check_changes
from adbgate.model.record import CheckResult, Record, Result, Waiver
from adbgate.model.verdict import decide
from adbgate.reports.wording import weaknesses
from adbgate.run.loaded import differ


@dataclass(frozen=True)
class Side:
    """What a comparison shows of one of its two runs."""

    run_id: str
    started_at: str
    source: str
    suite: str
    result: Result
    devices: list[str]
    fingerprints: list[str]
    caveats: list[str]


@dataclass(frozen=True)
class Sighting:
    what: str
    devices: list[str]


@dataclass(frozen=True)
class Comparison:
    """All that changed from one run to another. It is also the output of `--json`."""

    old: Side
    new: Side
    suite_changed: bool
    checks: list[CheckChange]
    new_crashes: list[Sighting]
    new_denials: list[Sighting]
    new_waivers: list[Waiver]
    regressions: list[str]
    """Why NEW is worse. Empty when it is not."""


def compare(old: Record, new: Record) -> Comparison:
    before, after = _side(old), _side(new)
    checks = list(check_changes(old, new))
    crashes = _first_seen(old, new, lambda result: result.crashes)
    denials = _first_seen(old, new, lambda result: result.denials)
    counts = {
        "checks newly failing": len({c.id for c in checks if c.kind == "newly_failing"}),
        "checks no longer proven": len({c.id for c in checks if c.kind == "no_longer_proven"}),
        "checks removed": sum(c.kind == "removed" for c in checks),
        "added checks that fail or did not run": len(
            {c.id for c in checks if c.kind == "added" and c.new in ("FAIL", NOT_RUN)}
        ),
        "new crashes": len(crashes),
        "new denials": len(denials),
    }
    regressions = [*_worse_as_a_run(old, new), *(f"{what}: {n}" for what, n in counts.items() if n)]
    best_first = [Result.PASS, Result.INCOMPLETE, Result.FAIL]
    if not regressions and best_first.index(after.result) > best_first.index(before.result):
        regressions.append(f"{before.result} became {after.result}: {decide(new).reasons[0]}")
    waivers = [w for w in new.waivers if not any(_within(w, earlier) for earlier in old.waivers)]
    changed = differ(old.suite, new.suite) or set(old.suite.required) != set(new.suite.required)
    return Comparison(before, after, changed, checks, crashes, denials, waivers, regressions)


def _side(record: Record) -> Side:
    return Side(
        run_id=record.run_id,
        started_at=record.started_at,
        source=record.source,
        suite=record.suite.name,
        result=decide(record).result,
        devices=[device.name for device in record.devices],
        fingerprints=sorted({device.fingerprint for device in record.devices} - {""}),
        caveats=([] if record.finished_at else ["This run did not finish."]) + weaknesses(record),
    )


def _worse_as_a_run(old: Record, new: Record) -> Iterator[str]:
    if new.finished_at is None:
        yield "NEW did not finish"
    if len(new.devices) < len(old.devices):
        yield f"NEW has fewer devices: {len(new.devices)}, from {len(old.devices)}"
    if new.on_a_fake and not old.on_a_fake:
        yield "NEW ran on a fake device, and OLD did not"


def _first_seen(old: Record, new: Record, of: Callable[[CheckResult], list[str]]) -> list[Sighting]:
    """Return the crashes or denials that only the new run has."""
    known = {what for result in old.checks for what in of(result)}
    found: dict[str, dict[str, None]] = {}
    for result in new.checks:
        for what in of(result):
            if what not in known:
                found.setdefault(what, {})[result.device] = None
    return [Sighting(what, list(devices)) for what, devices in found.items()]


_WHAT_IS_WAIVED = ("process", "check", "known_failure", "fails_with")


def _within(waiver: Waiver, earlier: Waiver) -> bool:
    """Tell whether a waiver covers no more than an earlier one, and for no longer.

    Ids are not compared, since they change whenever the file is reordered.
    """
    same = all(getattr(waiver, key) == getattr(earlier, key) for key in _WHAT_IS_WAIVED)
    return same and set(waiver.denials) <= set(earlier.denials) and waiver.expires <= earlier.expires
