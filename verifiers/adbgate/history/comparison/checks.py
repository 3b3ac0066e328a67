"""Works out how each check's result changed between two runs, on devices that need not be the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adbgate.model.cause import NOT_RUN_CAUSES
from adbgate.model.record import CheckResult, Record, Role, Status
from adbgate.model.signatures import lasting_id
from adbgate.run.folders import is_toml

NOT_RUN = "not run"
_WORST_FIRST = ("FAIL", NOT_RUN, "SKIP", "KNOWN", "N/A", "PASS")

Kind = Literal["newly_failing", "no_longer_proven", "removed", "added", "fixed", "still_failing", "changed"]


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

    def __init__(self, record: Record) -> None:
        self.devices = [device.name for device in record.devices]
        self.subjects = dict.fromkeys(record.suite.required, "")
        self.faults = {lasting_id(result) for result in record.checks if result.role is Role.RUN}
        self.checks: dict[tuple[str, str], CheckResult] = {}
        for result in sorted(record.checks, key=lambda result: _WORST_FIRST.index(_state(result))):
            key = lasting_id(result)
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
        renamed = {
            key: added[place] for key, place in gone.items() if place in added and is_toml(Path(place[0]))
        }
        self.subjects = {renamed.get(key, key): subject for key, subject in self.subjects.items()}
        self.checks = {(renamed.get(key, key), name): result for (key, name), result in self.checks.items()}

    def states(self, key: str, devices: list[str]) -> dict[str, str]:
        """Return a check's state on each device. A fault of the run that has no result did not happen."""
        absent = "PASS" if key in self.faults else NOT_RUN
        found = {name: self.checks.get((key, name)) for name in devices or [""]}
        return {name: _state(result) if result else absent for name, result in found.items()}

    def message(self, key: str, device: str) -> str:
        result = self.checks.get((key, device))
        return result.message if result else ""


def check_changes(old_record: Record, new_record: Record) -> Iterator[CheckChange]:
    """Yield each change of a check's status from the old run to the new."""
    old, new = _Results(old_record), _Results(new_record)
    old.follow_new_ids(new)
    old.faults = new.faults = old.faults | new.faults
    pairs = _pairs(old.devices, new.devices)
    for key in {**new.subjects, **old.subjects}:
        subject = new.subjects.get(key) or old.subjects.get(key) or key
        if key not in new.subjects and key not in new.faults:
            yield CheckChange("removed", key, subject, _worst(old.states(key, old.devices)), None, "", [])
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
    return (
        NOT_RUN
        if result.cause in NOT_RUN_CAUSES and result.status is not Status.FAIL
        else result.status.value
    )


def _worst(states: dict[str, str]) -> str:
    return min(states.values(), key=_WORST_FIRST.index)
