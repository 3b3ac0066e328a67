"""What the kinds that read a named value have in common."""

import re
from typing import ClassVar

from adbgate._util.names import slip_between
from adbgate._util.patterns import found, slip_for
from adbgate._util.text import quote
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import Pattern, Text
from adbgate.spec.kind import PresenceKind, unsure, with_slip

# int() alone would also take spaces and underscores, which Android's readers refuse.
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,100}")


class Value(PresenceKind):
    """A check of a named text value."""

    without_a_value = "and only_if has no default"
    reads_as_unset: ClassVar[dict[str, str]] = {}
    """The text that the device prints for an unset value, and why `equals` may not be that text."""

    equals: Text | None = None
    matches: Pattern | None = None
    """A regular expression, found anywhere in the value unless it is anchored."""
    min: int | None = None
    """It is a whole number, and at least this."""
    max: int | None = None
    """It is a whole number, and at most this."""
    default: Text | None = None
    """The value to assume when it is not set."""

    def _refuse_bad_input(self) -> None:
        ranged = self.min is not None or self.max is not None
        if [self.equals is not None, self.matches is not None, ranged, self.absent].count(True) != 1:
            raise ValueError(
                "needs exactly one of 'equals', 'matches' and 'absent = true', or else 'min'/'max'"
            )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("'min' is greater than 'max'")
        if self.default is not None and "if_missing" in self.given():
            raise ValueError("'default' cannot go with 'if_missing'")
        if self.equals in self.reads_as_unset:
            raise ValueError(f"{self.reads_as_unset[self.equals]}: write 'absent = true'")

    @property
    def tells_variants_apart(self) -> bool:
        return True

    def judge(self, value: str | None) -> Finding:
        """Compare the device's value, or None for an unset one, with what the table asks for."""
        if value is None and self.default is not None:
            value = self.default
            seen = shown = f"not set (assuming {quote(value)})"
        else:
            shown = "set" if value is None else f"= {quote(value)}"
            decided = self.presence(value is not None, shown, "not set")
            if decided:
                return decided
            assert value is not None
            seen = quote(value)
        holds, expected = self._compare(value)
        if holds:
            return passed(shown)
        failure = failed(f"{shown}, expected {expected}", expected=expected, seen=seen)
        if self.equals is not None:
            return with_slip(failure, slip_between(self.equals, value))
        if self.matches is not None:
            return with_slip(failure, slip_for(self.matches, value))
        # `default = ""` is the way to say that an unset value does not fit.
        if value and not _WHOLE_NUMBER.fullmatch(value):
            return unsure(
                failure, f"{shown}, which is no whole number: compare it with 'equals' or 'matches'"
            )
        return failure

    def _compare(self, value: str) -> tuple[bool, str]:
        """Return whether the value fits, and the expectation in words."""
        if self.equals is not None:
            return value == self.equals, quote(self.equals)
        if self.matches is not None:
            return found(self.matches, value), f"a match for /{self.matches}/"
        holds = (
            _WHOLE_NUMBER.fullmatch(value) is not None
            and (self.min is None or int(value) >= self.min)
            and (self.max is None or int(value) <= self.max)
        )
        if self.max is None:
            return holds, f"a whole number of at least {self.min}"
        if self.min is None:
            return holds, f"a whole number of at most {self.max}"
        return holds, f"a whole number from {self.min} to {self.max}"
