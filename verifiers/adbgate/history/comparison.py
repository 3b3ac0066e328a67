"""Compares two runs, perhaps of different devices, and says whether the second is a regression."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, get_args

from adbgate._util.console import safe_lines
from adbgate._util.text import counted, shorten, some_of
from adbgate.history.lining_up import files_of, line_up, renamed, with_typing
from adbgate.model.cause import NOT_RUN_CAUSES
from adbgate.model.record import CheckResult, Record, Result, Role, Status, Waiver
from adbgate.model.signatures import lasting_id
from adbgate.model.verdict import BEST_FIRST, decide
from adbgate.reports.wording import waiver_account, weaknesses
from adbgate.run.folders import is_toml
from adbgate.run.loaded import differ

NOT_RUN = "not run"
_WORST_FIRST = ("FAIL", NOT_RUN, "SKIP", "KNOWN", "N/A", "PASS")

Kind = Literal["newly_failing", "no_longer_proven", "removed", "added", "fixed", "still_failing", "changed"]
Reports = tuple[Path | None, Path | None]
"""Where the old run and the new are stored."""
FORMAT_VERSION = 1
_WHAT_IS_WAIVED = ("process", "check", "known_failure", "fails_with")


@dataclass(frozen=True)
class CheckChange:
    kind: Kind
    id: str
    subject: str
    old: str | None
    new: str | None
    message: str
    devices: list[str]
    """NEW's devices on which it holds."""


class _Results:
    """One run's results, by a key that lasts from run to run and by device."""

    def __init__(self, record: Record, names: Mapping[str, str]) -> None:
        names = with_typing(names, record)
        self.devices = [device.name for device in record.devices]
        self.subjects = {renamed(check_id, names): "" for check_id in record.suite.required}
        self.actions = {renamed(check_id, names) for check_id in record.suite.actions}
        self.faults = {lasting_id(result) for result in record.checks if result.role is Role.RUN}
        self.checks: dict[tuple[str, str], CheckResult] = {}
        for result in sorted(record.checks, key=lambda result: _WORST_FIRST.index(_state(result))):
            key = renamed(lasting_id(result), names)
            self.subjects[key] = self.subjects.get(key) or result.subject
            self.checks.setdefault((key, result.device), result)

    def follow_new_ids(self, new: "_Results") -> None:
        """Take over the new run's id for each table that was given an `id`, or lost it.

        Such a table is still known by its file and its subject.
        """
        added = {
            (k.partition("::")[0], s): k for k, s in new.subjects.items() if s and k not in self.subjects
        }
        gone = {
            key: (key.partition("::")[0], s) for key, s in self.subjects.items() if key not in new.subjects
        }
        moved = {
            key: added[place] for key, place in gone.items() if place in added and is_toml(Path(place[0]))
        }
        self.subjects = {moved.get(key, key): subject for key, subject in self.subjects.items()}
        self.actions = {moved.get(key, key) for key in self.actions}
        self.checks = {(moved.get(key, key), name): result for (key, name), result in self.checks.items()}

    def states(self, key: str, devices: list[str]) -> dict[str, str]:
        """Return a check's state on each device. A fault of the run that has no result did not happen."""
        absent = "PASS" if key in self.faults else NOT_RUN
        found = {name: self.checks.get((key, name)) for name in devices or [""]}
        return {name: _state(result) if result else absent for name, result in found.items()}

    def message(self, key: str, device: str) -> str:
        result = self.checks.get((key, device))
        return result.message if result else ""


def check_changes(
    old_record: Record, new_record: Record, reports: Reports = (None, None)
) -> Iterator[CheckChange]:
    """Yield each change of a check's status from the old run to the new."""
    old_files, new_files = map(files_of, (old_record, new_record), reports)
    lined_up = line_up([new_files, old_files])
    old, new = _Results(old_record, lined_up[old_files]), _Results(new_record, lined_up[new_files])
    old.follow_new_ids(new)
    old.faults = new.faults = old.faults | new.faults
    pairs = _pairs(old.devices, new.devices)
    for key in {**new.subjects, **old.subjects}:
        subject = new.subjects.get(key) or old.subjects.get(key) or key
        # An action that has taken a check's id proves nothing in its place.
        is_now_an_action = key in new.actions and key in old.subjects and key not in old.actions
        if is_now_an_action or (key not in new.subjects and key not in new.faults):
            worst = min(old.states(key, old.devices).values(), key=_WORST_FIRST.index)
            yield CheckChange("removed", key, old.subjects[key] or subject, worst, None, "", [])
            continue
        moves: dict[tuple[Kind, str | None, str], list[str]] = {}
        if key not in old.subjects and key not in new.faults:
            for name, state in new.states(key, new.devices).items():
                moves.setdefault(("added", None, state), []).append(name)
        else:
            for before, after in [*pairs, ([""], [""])] if key in new.faults else pairs:
                now = new.states(key, after)
                for kind, was, state in _moves(old.states(key, before), now):
                    moves.setdefault((kind, was, state), []).extend(n for n in now if now[n] == state)
        for (kind, earlier, state), names in moves.items():
            devices = [name for name in dict.fromkeys(names) if name]
            yield CheckChange(kind, key, subject, earlier, state, new.message(key, names[0]), devices)


def _pairs(old: list[str], new: list[str]) -> list[tuple[list[str], list[str]]]:
    """Pair up the devices to compare: a name in both runs with itself, and the others as two pools."""
    both = set(old) & set(new)
    pairs = [([name], [name]) for name in new if name in both]
    others = [name for name in new if name not in both]
    if others or not new:
        pairs.append(([name for name in old if name not in both] or old, others))
    return pairs


def _moves(before: dict[str, str], after: dict[str, str]) -> Iterator[tuple[Kind, str, str]]:
    """Yield the kind, old state and new state of each change between two pools of devices.

    Pools may differ in size, so their shares are compared.
    """
    was, now = list(before.values()), list(after.values())
    growth = {state: now.count(state) * len(was) - was.count(state) * len(now) for state in _WORST_FIRST}
    shrunk = [state for state in _WORST_FIRST if growth[state] < 0]
    if "FAIL" in now and growth["FAIL"] <= 0:
        yield "still_failing", "FAIL", "FAIL"
    for state in (state for state in _WORST_FIRST if growth[state] > 0):
        if state == "FAIL":
            yield "newly_failing", shrunk[-1], state
        elif state == "PASS":
            if "FAIL" not in now:
                yield "fixed" if shrunk[0] in ("FAIL", "KNOWN") else "changed", shrunk[0], state
        elif "PASS" in shrunk or state == NOT_RUN or (state == "SKIP" and "N/A" in shrunk):
            yield "no_longer_proven", shrunk[-1], state
        else:
            yield "changed", shrunk[0], state


def _state(result: CheckResult) -> str:
    if result.cause in NOT_RUN_CAUSES and result.status is not Status.FAIL:
        return NOT_RUN
    return result.status.value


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
class RunComparison:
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


def compare(old: Record, new: Record, reports: Reports = (None, None)) -> RunComparison:
    before, after = _side(old), _side(new)
    checks = list(check_changes(old, new, reports))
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
    if not regressions and BEST_FIRST.index(after.result) > BEST_FIRST.index(before.result):
        regressions.append(f"{before.result} became {after.result}: {decide(new).reasons[0]}")
    waivers = [w for w in new.waivers if not any(_within(w, earlier) for earlier in old.waivers)]
    changed = differ(old.suite, new.suite) or old.suite.short_ids != new.suite.short_ids
    return RunComparison(before, after, changed, checks, crashes, denials, waivers, regressions)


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


def _within(waiver: Waiver, earlier: Waiver) -> bool:
    """Tell whether a waiver covers no more than an earlier one, and for no longer.

    Ids are not compared, since they change whenever the file is reordered.
    """
    same = all(getattr(waiver, key) == getattr(earlier, key) for key in _WHAT_IS_WAIVED)
    return same and set(waiver.denials) <= set(earlier.denials) and waiver.expires <= earlier.expires


def as_json(comparison: RunComparison) -> str:
    head = {"format_version": FORMAT_VERSION, "regressed": bool(comparison.regressions)}
    return json.dumps(head | asdict(comparison), indent=2) + "\n"


def as_text(comparison: RunComparison) -> str:
    """Return the output of `adbgate compare`. Every line starts with words of our own."""
    return safe_lines(_lines(comparison))


def _lines(comparison: RunComparison) -> Iterator[str]:
    old, new = comparison.old, comparison.new
    yield from _side_lines("old", old)
    yield from _side_lines("new", new)
    if comparison.suite_changed:
        yield "note: the suite is not the same in the two runs"
    for kind in get_args(Kind):
        for change in comparison.checks:
            if change.kind == kind:
                move = " -> ".join(dict.fromkeys(filter(None, (change.old, change.new))))
                what = f"{change.subject} {shorten(change.message, 500)}".strip()
                yield f"{kind.replace('_', ' ')}: {what} ({move}){_where(change.devices, new)}"
    for name, sightings in (("crash", comparison.new_crashes), ("denial", comparison.new_denials)):
        yield from (f"new {name}: {seen.what}{_where(seen.devices, new)}" for seen in sightings)
    yield from (f"new waiver: {waiver_account(w, new.started_at)}" for w in comparison.new_waivers)
    yield from (f"regression: {reason}" for reason in comparison.regressions)
    yield "COMPARE REGRESSION" if comparison.regressions else f"COMPARE NO REGRESSION (NEW is {new.result})"


def _side_lines(name: str, side: Side) -> Iterator[str]:
    devices = counted(len(side.devices), "device")
    yield f"{name}: {side.result}, suite {side.suite or 'unknown'}, {devices}, run {side.run_id}"
    yield from (f"{name} build: {build}" for build in side.fingerprints or ["unknown"])
    yield from (f"{name} note: {caveat}" for caveat in side.caveats)


def _where(devices: list[str], side: Side) -> str:
    """Return the devices on which something holds, in brackets, or "" if the run has only one."""
    if len(side.devices) < 2 or not devices:
        return ""
    if len(devices) == len(side.devices):
        return f" [all {len(devices)} devices]"
    return f" [{some_of(devices)}]"
