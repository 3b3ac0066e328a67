"""Sums a soak's rounds up, in memory that does not grow with their number."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from adbgate.model.disproved import after_earlier_rounds
from adbgate.model.record import Change, CheckResult, Command, Role, Round, Soak, Status, Suite, Tally
from adbgate.model.verdict import SEVERITY, rank_in_a_soak, worse
from adbgate.session.events import Collected
from adbgate.session.staging import Staged

MOST_FAULTS = 100
"""Results that belong to no check of the suite. Their ids may differ from round to round."""
MOST_FAILED_ROUNDS = 100

Key = tuple[str, str]
"""A result's device and id."""

_COUNTERS = {
    Status.PASS: "passed",
    Status.NOT_APPLICABLE: "not_applicable",
    Status.KNOWN: "known",
    Status.SKIP: "skipped",
    Status.FAIL: "failed",
}

MOST_VARIANTS = 5
"""Of one check's action with one outcome, such as a property that gets another value in each round."""

_Kind = tuple[str, str, str, str]


class Rounds:
    """Keeps the first of each check's worst results, and one round whole: the first of the worst."""

    def __init__(self) -> None:
        self.soak = Soak()
        self.changes = ChangeTotals()
        self._results: dict[Key, CheckResult] = {}
        self._tallies: dict[Key, Tally] = {}
        self._collected: dict[Key, list[Collected]] = {}
        self._commands: dict[str, Command] = {}
        """Those of every round that has been kept whole. A later round may rest on the first one's."""
        self._whole: Round | None = None
        self._whole_status = Status.PASS
        self._whole_collected: list[Collected] = []

    def add(
        self,
        number: int,
        status: Status,
        results: list[CheckResult],
        commands: list[Command],
        collected: list[Collected],
        changes: list[Change],
    ) -> list[Staged]:
        """Add one round to the totals. Return the collected files that no kept result needs any more."""
        known = {command.id for command in commands} | self._commands.keys()
        results = [
            replace(one, round=number, commands=[c for c in one.commands if c in known]) for one in results
        ]
        collected = [_of_round(number, each) for each in collected]
        held = [*self.collected(), *collected]
        is_whole = self._whole is None or SEVERITY[status] > SEVERITY[self._whole_status]
        if is_whole:
            self._whole = Round(number=number, checks=results, commands=[command.id for command in commands])
            self._whole_status, self._whole_collected = status, collected
        self.changes.add(changes, is_kept_whole=is_whole)
        needed: set[str] = set()
        for result in filter(self._has_room, results):
            key, counter = (result.device, result.id), _COUNTERS[result.status]
            tally, earlier = self._tallies.setdefault(key, Tally()), self._results.get(key)
            setattr(tally, counter, getattr(tally, counter) + 1)
            passes_again = earlier and earlier.status is result.status is Status.PASS
            if (
                earlier is None
                or rank_in_a_soak(result) > rank_in_a_soak(earlier)
                or (is_whole and passes_again)
            ):
                self._results[key] = result
                self._collected[key] = [c for c in collected if c.device == key[0] and key[1] in c.check_ids]
                needed.update(result.commands)
        self._commands |= {command.id: command for command in commands if is_whole or command.id in needed}
        if status is Status.FAIL:
            self.soak.failed += 1
            if len(self.soak.failed_rounds) < MOST_FAILED_ROUNDS:
                self.soak.failed_rounds.append(number)
        return [file for each in set(held) - set(self.collected()) for file in each.files]

    def in_view_of_earlier(self, results: Iterable[CheckResult], suite: Suite) -> list[CheckResult]:
        """Return a new round's results as they stand after the rounds so far."""
        return [after_earlier_rounds(one, self._tallies.get((one.device, one.id)), suite) for one in results]

    def _has_room(self, result: CheckResult) -> bool:
        """Tell whether a result is kept. Only faults of the run are limited."""
        if result.role is not Role.RUN or (result.device, result.id) in self._results:
            return True
        faults = [
            one for one in self._results.values() if one.role is Role.RUN and one.device == result.device
        ]
        return sum(one.status is result.status for one in faults) < MOST_FAULTS

    def outputs(self) -> list[str]:
        return [text for command in self._commands.values() for text in (command.stdout, command.stderr)]

    def collected(self) -> list[Collected]:
        of_the_results = (each for listed in self._collected.values() for each in listed)
        return list(dict.fromkeys([*self._whole_collected, *of_the_results]))

    def results(self, later: dict[Key, CheckResult]) -> dict[Key, CheckResult]:
        """Return each check's worst result. `later` came after the last round, as from the closing look."""
        results = dict(self._results)
        for key, result in later.items():
            results[key] = worse(results.get(key, result), result)
        return {key: replace(result, tally=self._tallies.get(key)) for key, result in results.items()}

    def commands(self, results: Iterable[CheckResult]) -> dict[str, Command]:
        """Return the commands of the round that is kept whole, and those behind its results or these."""
        whole = self._whole or Round(number=0)
        needed = {*whole.commands, *(one for result in (*whole.checks, *results) for one in result.commands)}
        return {key: command for key, command in self._commands.items() if key in needed}

    def close(self, dropped: set[str]) -> Soak:
        """Return the soak for the record. `dropped` are the names that turned out to be another device's."""
        if self._whole is None or self._whole_status is Status.PASS:
            return replace(self.soak)
        results = [
            # The record's own result for the check has the pictures.
            replace(result, screenshots=[], extras=[])
            if result is self._results.get((result.device, result.id))
            else result
            for result in self._whole.checks
            if result.device not in dropped
        ]
        commands = [key for key in self._whole.commands if self._commands[key].device not in dropped]
        return replace(self.soak, first_failing=replace(self._whole, checks=results, commands=commands))


def _of_round(number: int, collected: Collected) -> Collected:
    files = (replace(file, title=f"{file.title} (round {number})") for file in collected.files)
    return replace(collected, files=tuple(files))


class ChangeTotals:
    """Counts each change that a soak repeats, and keeps one of each."""

    def __init__(self) -> None:
        self._totals: dict[tuple[_Kind, str | None], Change] = {}
        self._variants: Counter[_Kind] = Counter()

    def add(self, changes: Iterable[Change], *, is_kept_whole: bool) -> None:
        """Add one round's changes. Only a round that is kept whole has commands to point to."""
        for change in changes:
            kind = change.device, change.check, change.action, change.outcome
            key: tuple[_Kind, str | None] = kind, change.what
            if key not in self._totals:
                if is_kept_whole or change.outcome == "not put back" or self._variants[kind] < MOST_VARIANTS:
                    self._variants[kind] += 1
                else:
                    key, change = (kind, None), replace(change, what=f"others, and last {change.what}")
            earlier = self._totals.get(key)
            shown = change if earlier is None or is_kept_whole or key[1] is None else earlier
            self._totals[key] = replace(shown, times=earlier.times + 1 if earlier else 1)

    def __iter__(self) -> Iterator[Change]:
        return iter(self._totals.values())
