"""Makes a check's one result tell of each subtest that did not pass, and of a rerun that did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from adbgate.model.record import CheckResult, Status
from adbgate.model.result_text import fact_lines
from adbgate.session.events import Subresult

MOST_EXPLAINED = 20
"""Further subtests are only named."""
_THE_REST = "the test itself"


def with_subresults(result: CheckResult, subresults: Sequence[Subresult]) -> CheckResult:
    """Return the result under the name of the subtest that it is of, with a note for each other one."""
    distinct = {(one.name, one.result.status, one.result.message): one for one in subresults}
    own = next((key for key in distinct if key[1:] == (result.status, result.message)), None)
    others = [one for key, one in distinct.items() if key != own]
    failed = [one for one in others if one.result.status is Status.FAIL]
    return replace(
        result,
        message=f"{own[0]} {result.message}" if own and own[0] else result.message,
        details=[*result.details, *(line for one in failed[:MOST_EXPLAINED] for line in _explained(one))],
        notes=[*result.notes, *(f"{one.name or _THE_REST} {one.result.message}" for one in others)],
        commands=list(dict.fromkeys(chain(result.commands, *(one.result.commands for one in others)))),
    )


def _explained(one: Subresult) -> Iterator[str]:
    result = one.result
    facts = {"expected": result.expected, "seen": result.seen, "repeat": result.repeat}
    lines = [*fact_lines(facts.items()), *result.details]
    if lines:
        yield f"{one.name or _THE_REST}:"
        yield from (f"  {line}" for line in lines)
