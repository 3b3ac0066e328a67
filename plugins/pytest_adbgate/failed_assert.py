"""Says what a failed assert expected and what it saw, from the statement and the values that it read."""

import ast
import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import FrameType

import pytest

from adbgate._util.masking import Masks
from adbgate._util.text import shorten
from adbgate.model.faults import Fault, fault_in
from adbgate.model.finding import Finding, faults_in
from adbgate.model.record import Status
from adbgate.run.descriptions import Description, describe
from pytest_adbgate.assert_faults import AssertFaults, faults_in_text
from pytest_adbgate.failing_query import statements_around
from pytest_adbgate.readings import UNKNOWN, Readings, is_public

_EXPECTED: dict[type[ast.cmpop], str] = {
    ast.Eq: "{}",
    ast.Is: "{}",
    ast.NotEq: "anything but {}",
    ast.IsNot: "anything but {}",
    ast.Lt: "less than {}",
    ast.LtE: "at most {}",
    ast.Gt: "more than {}",
    ast.GtE: "at least {}",
    ast.In: "one of {}",
    ast.NotIn: "none of {}",
}
"""By operator, what the left side should have been."""
_EXPECTED_ON_THE_RIGHT = _EXPECTED | {
    ast.Lt: "more than {}",
    ast.LtE: "at least {}",
    ast.Gt: "less than {}",
    ast.GtE: "at most {}",
    ast.In: "to contain {}",
    ast.NotIn: "not to contain {}",
}
_LITERALS = ast.Constant | ast.List | ast.Tuple | ast.Set
_NAMING_FIELDS = ("name", "path", "component", "function", "process")
_MOST_SHOWN = 2000
"""Characters or entries. An answer may be many megabytes long."""
_NOT_KEPT = "not kept"
_KEYWORDS = {"assert", "not", "and", "or", "True", "False", "None"}


def explain(
    finding: Finding,
    excinfo: pytest.ExceptionInfo[BaseException],
    readings: Readings,
    masks: Sequence[Masks],
    *,
    subject: str,
    lead: str,
    may_be_known: bool,
) -> Finding:
    """Return the finding of a failed test with the words of its assert, or with its own if no assert failed.

    The assert's own message, and what pytest says of it, stay where they say anything: a known failure's
    `fails_with` may quote them. Any other message starts with `lead`.
    Only a failure that `may_be_known` needs its faults.
    """
    *_, (frame, line) = traceback.walk_tb(excinfo.tb)
    asserts = [
        one for one in statements_around(frame.f_code.co_filename, line) if isinstance(one, ast.Assert)
    ]
    if len(asserts) != 1 or not excinfo.errisinstance(AssertionError):
        if not may_be_known:
            return finding
        faults = faults_in_text(faults_in(finding)[0], str(excinfo.value), readings, masks)
        return replace(finding, faults=faults)
    failed = _FailedAssert(asserts[0], frame, readings, masks)
    test, wanted = failed.part_at_fault()
    described = failed.description(test)
    if described and described.subject == subject and not asserts[0].msg:
        whole = faults_in(described.finding)[0]
        faults = failed.faults(test, wanted, excinfo).within(whole, "") if may_be_known else ()
        return replace(described.finding, faults=faults)
    if described:
        said = f"{described.subject} {described.finding.message}"
        words = replace(described.finding, message=said, details=described.finding.details + finding.details)
    else:
        said, expected, seen = failed.words(test, wanted)
        words = replace(finding, message=said, expected=expected, seen=seen)
    first_line = str(excinfo.value).partition("\n")[0]
    has_values = isinstance(test, ast.Compare) or not set(re.findall(r"[^\W\d]+", first_line)) <= _KEYWORDS
    says_less = described and isinstance(test, ast.Attribute)
    keeps_message = first_line and (asserts[0].msg or (has_values and not says_less))
    message = finding.message if keeps_message else lead + words.message
    if not may_be_known:
        return replace(words, message=message)
    shown = message.removeprefix(lead).removeprefix("assert ")
    own_message = shown if keeps_message and asserts[0].msg else ""
    if described:
        pieces = (shown if keeps_message else "", *faults_in(described.finding)[0].seen)
    else:
        says_nothing = words.seen in (_NOT_KEPT, "true", "false")
        pieces = (own_message, *fault_in(shown, "" if says_nothing else words.seen).seen)
    sentence = f"{message}: {said}" if described and keeps_message else message
    whole = Fault(sentence, tuple(dict.fromkeys(pieces)), words.expected)
    return replace(
        words, message=message, faults=failed.faults(test, wanted, excinfo).within(whole, own_message)
    )


@dataclass(frozen=True)
class _FailedAssert:
    statement: ast.Assert
    frame: FrameType
    readings: Readings
    masks: Sequence[Masks]
    """Those of each of the test's devices."""

    def part_at_fault(self) -> tuple[ast.expr, bool]:
        """Return the smallest expression that is known to have failed, and the truth it should have had."""
        test, wanted = _without_not(self.statement.test)
        if wanted and isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            for part, part_wanted in map(_without_not, test.values[:-1]):
                value = self._value(part)
                if value is UNKNOWN:
                    return test, wanted
                if bool(value) != part_wanted:
                    return part, part_wanted
            return _without_not(test.values[-1])
        return test, wanted

    def description(self, test: ast.expr) -> Description | None:
        """Return what the tested value says is wrong with it, or with the very attribute that was tested."""
        described = describe(self._value(test), "__bool__")
        if not described and isinstance(test, ast.Attribute):
            described = describe(self._value(test.value), test.attr)
        if isinstance(test, ast.Compare) and isinstance(test.left, ast.Attribute):
            described = describe(self._value(test.left.value), "__bool__")  # It is not there at all.
        return described if described and described.finding.status is Status.FAIL else None

    def faults(
        self, test: ast.expr, wanted: bool, excinfo: pytest.ExceptionInfo[BaseException]
    ) -> AssertFaults:
        """Return what tells apart the faults of the part that failed."""
        pair, explanation = self.readings.comparison_in(self.statement, self.frame), str(excinfo.value)
        return AssertFaults(
            test, wanted, self._value, pair, self._show, explanation, self.readings, self.masks
        )

    def words(self, test: ast.expr, wanted: bool) -> tuple[str, str, str]:
        """Return a message, what was expected and what was seen."""
        if isinstance(test, ast.Constant):
            return f"reached line {test.lineno}, which always fails", "", ""
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            return self._of_comparison(test, wanted)
        value, name = self._value(test), self._name(test)
        seen = str(not wanted).lower() if value is UNKNOWN else self._show(value)
        pair = self.readings.comparison_in(self.statement, self.frame)
        if pair and isinstance(test, ast.Compare):
            seen = f"{seen}, at {self._show(pair.left)} {pair.operator} {self._show(pair.right)}"
        if isinstance(value, bool) and isinstance(test, ast.Attribute):
            is_so, is_not = test.attr, f"not {test.attr}"
            return f"{name} is {seen}", *((is_so, is_not) if wanted else (is_not, is_so))
        if isinstance(value, str | bytes | list | tuple | dict | frozenset):
            expected = "not empty" if wanted else "empty"
        else:
            expected = str(wanted).lower()
        return f"{name} is {seen}", f"{name} is {expected}", seen

    def _of_comparison(self, test: ast.Compare, wanted: bool) -> tuple[str, str, str]:
        """Take the left side for what was seen, unless it is a literal or is sought in a variable."""
        nodes = test.left, test.comparators[0]
        pair = self.readings.comparison_in(self.statement, self.frame)
        values = (pair.left, pair.right) if pair else tuple(map(self._value, nodes))
        operator = type(test.ops[0])
        is_reversed = isinstance(nodes[0], _LITERALS) or operator in (ast.In, ast.NotIn)
        at = 1 if is_reversed and not isinstance(nodes[1], _LITERALS) else 0
        seen = _NOT_KEPT if values[at] is UNKNOWN else self._show(values[at])
        other = self._source(nodes[1 - at]) if values[1 - at] is UNKNOWN else self._show(values[1 - at])
        expected = (_EXPECTED_ON_THE_RIGHT if at else _EXPECTED)[operator].format(other)
        return (
            f"{self._source(test)} is {str(not wanted).lower()}",
            expected if wanted else f"not {expected}",
            seen,
        )

    def _name(self, test: ast.expr) -> str:
        """Return `File(path='/a').present` for an attribute of a named value, or else the source."""
        if isinstance(test, ast.Attribute):
            owner = self._value(test.value)
            fields = getattr(owner, "__dataclass_fields__", ()) if is_public(owner) else ()
            for field in (field for field in _NAMING_FIELDS if field in fields):
                return f"{type(owner).__name__}({field}={self._show(getattr(owner, field))}).{test.attr}"
        return f"({self._source(test)})" if isinstance(test, ast.BoolOp | ast.Compare) else self._source(test)

    def _value(self, node: ast.expr) -> object:
        return self.readings.value_of(node, self.statement, self.frame)

    def _source(self, node: ast.expr) -> str:
        return self._shorten(ast.unparse(node))

    def _show(self, value: object) -> str:
        try:
            if type(value) in (str, bytes, list, tuple):
                value = value[:_MOST_SHOWN]  # type: ignore[index]
            return self._shorten(repr(value))
        except Exception:
            return f"<{type(value).__name__}>"

    def _shorten(self, text: str) -> str:
        """Mask what was typed, and then cut: a cut could leave a part too short to be recognised."""
        for masks in self.masks:
            text = masks.apply(text)
        return shorten(text)


def _without_not(test: ast.expr) -> tuple[ast.expr, bool]:
    """Return an expression without its leading `not`s, and the truth that makes the whole true."""
    wanted = True
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, wanted = test.operand, not wanted
    return test, wanted
