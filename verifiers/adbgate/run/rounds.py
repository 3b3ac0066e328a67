"""Sums a soak's rounds up, in memory that does not grow with their number."""

from collections.abc import Iterable
from dataclasses import replace

from adbgate.model.cause import NOT_RUN_CAUSES
from adbgate.model.record import Change, CheckResult, Command, Role, Round, Soak, Status, Tally
from adbgate.run.change_totals import ChangeTotals
from adbgate.session.events import Collected

MOST_FAULTS = 100
"""Lines that belong to no check of the suite. Their ids may differ from round to round."""
MOST_FAILED_ROUNDS = 100

Key = tuple[str, str]
"""A line's device and id."""

_SEVERITY = {Status.PASS: 0, Status.NOT_APPLICABLE: 1, Status.KNOWN: 2, Status.SKIP: 3, Status.FAIL: 4}
_COUNTERS = {
    Status.PASS: "passed",
    Status.NOT_APPLICABLE: "not_applicable",
    Status.KNOWN: "known",
    Status.SKIP: "skipped",
    Status.FAIL: "failed",
}


def worse(first: CheckResult, later: CheckResult) -> CheckResult:
    """No later report clears an earlier failure."""
    return later if _SEVERITY[later.status] > _SEVERITY[first.status] else first


def _rank(line: CheckResult) -> tuple[int, bool]:
    """A skip that a waiver or --allow-skip covers must not hide a round in which the check did not run."""
    return _SEVERITY[line.status], line.status is Status.SKIP and line.cause in NOT_RUN_CAUSES


class Rounds:
    """Keeps the first of each check's worst lines, and one round whole: the first of the worst."""

    def __init__(self) -> None:
        self.soak = Soak()
        self.changes = ChangeTotals()
        self._lines: dict[Key, CheckResult] = {}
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
        lines: list[CheckResult],
        commands: list[Command],
        collected: list[Collected],
        changes: list[Change],
    ) -> None:
        known = {command.id for command in commands} | self._commands.keys()
        lines = [
            replace(one, round=number, commands=[c for c in one.commands if c in known]) for one in lines
        ]
        collected = [_of_round(number, each) for each in collected]
        held = [*self.collected(), *collected]
        is_whole = self._whole is None or _SEVERITY[status] > _SEVERITY[self._whole_status]
        if is_whole:
            self._whole = Round(number=number, checks=lines, commands=[command.id for command in commands])
            self._whole_status, self._whole_collected = status, collected
        self.changes.add(changes, is_kept_whole=is_whole)
        needed: set[str] = set()
        for line in filter(self._has_room, lines):
            key, counter = (line.device, line.id), _COUNTERS[line.status]
            tally, earlier = self._tallies.setdefault(key, Tally()), self._lines.get(key)
            setattr(tally, counter, getattr(tally, counter) + 1)
            passes_again = earlier and earlier.status is line.status is Status.PASS
            if earlier is None or _rank(line) > _rank(earlier) or (is_whole and passes_again):
                self._lines[key] = line
                self._collected[key] = [c for c in collected if c.device == key[0] and key[1] in c.check_ids]
                needed.update(line.commands)
        self._commands |= {command.id: command for command in commands if is_whole or command.id in needed}
        for each in set(held) - set(self.collected()):
            for file in each.files:
                file.discard()
        if status is Status.FAIL:
            self.soak.failed += 1
            if len(self.soak.failed_rounds) < MOST_FAILED_ROUNDS:
                self.soak.failed_rounds.append(number)

    def _has_room(self, line: CheckResult) -> bool:
        if line.role is not Role.RUN or (line.device, line.id) in self._lines:
            return True
        faults = [one for one in self._lines.values() if one.role is Role.RUN and one.device == line.device]
        return sum(one.status is line.status for one in faults) < MOST_FAULTS

    def collected(self) -> list[Collected]:
        of_the_lines = (each for listed in self._collected.values() for each in listed)
        return list(dict.fromkeys([*self._whole_collected, *of_the_lines]))

    def lines(self, later: dict[Key, CheckResult]) -> dict[Key, CheckResult]:
        """With the lines that came after the last round, such as those of the closing look."""
        lines = dict(self._lines)
        for key, line in later.items():
            lines[key] = worse(lines.get(key, line), line)
        return {key: replace(line, tally=self._tallies.get(key)) for key, line in lines.items()}

    def commands(self, lines: Iterable[CheckResult]) -> dict[str, Command]:
        """Those of the round that is kept whole, and those on which its lines or these rest."""
        whole = self._whole or Round(number=0)
        needed = {*whole.commands, *(one for line in (*whole.checks, *lines) for one in line.commands)}
        return {key: command for key, command in self._commands.items() if key in needed}

    def close(self, dropped: set[str]) -> Soak:
        """`dropped` are the names that turned out to be another device's."""
        if self._whole is None or self._whole_status is Status.PASS:
            return self.soak
        lines = [
            # The record's own line for the check has the pictures.
            replace(line, screenshots=[], extras=[])
            if line is self._lines.get((line.device, line.id))
            else line
            for line in self._whole.checks
            if line.device not in dropped
        ]
        commands = [key for key in self._whole.commands if self._commands[key].device not in dropped]
        return replace(self.soak, first_failing=replace(self._whole, checks=lines, commands=commands))


def _of_round(number: int, collected: Collected) -> Collected:
    files = (replace(file, title=f"{file.title} (round {number})") for file in collected.files)
    return replace(collected, files=tuple(files))
