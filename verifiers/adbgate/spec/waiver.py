"""The [[waiver]] table, and the `known_failure` mark that stands for one."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from adbgate._util.tomlfile import problems
from adbgate.model.process_names import check_name_or_glob
from adbgate.model.record import Waiver
from adbgate.model.waivers import DenialRule
from adbgate.spec.fields import OneLine, Table, shaped

_Word = Annotated[str, shaped(r"\w+", "a bare SELinux name, such as sidebar_app")]
_Processes = Annotated[str, shaped(r"\S+", "a process's name, or a glob"), AfterValidator(check_name_or_glob)]


class DenialTable(Table):
    """One denial, in the words of its log line."""

    domain: _Word
    type: _Word
    tclass: _Word
    permissions: Annotated[list[_Word], Field(min_length=1)]

    def rules(self) -> list[str]:
        return [str(DenialRule(self.domain, self.type, self.tclass, each)) for each in self.permissions]


class WaiverTable(Table):
    """Lets one known thing pass, until a date."""

    process: _Processes | None = None
    """Covers the crashes of this process, or of those that fit a glob such as `com.vendor.*`."""
    denial: DenialTable | None = None
    check: OneLine | None = None
    """Covers this check's SKIP. It is named as on its line."""
    known_failure: OneLine | None = None
    """The id of a check that is known to fail. A check without one is named as on its line."""
    fails_with: OneLine | None = None
    """Whole words of what the check saw. A fault of that check that lacks them stays a failure."""
    reason: OneLine
    expires: date
    """The last day, in UTC, on which it holds."""

    def _refuse_bad_input(self) -> None:
        if [self.process, self.denial, self.check, self.known_failure].count(None) != 3:
            raise ValueError("needs exactly one of 'process', 'denial', 'check' and 'known_failure'")
        if (self.known_failure is None) != (self.fails_with is None):
            raise ValueError("'known_failure' and 'fails_with', the text of its line, go together")
        if "system_server" in ((self.process or "").rpartition("/")[2], self.check, self.known_failure):
            raise ValueError("system_server cannot be waived")

    def as_waiver(self, waiver_id: str, *, from_option: bool) -> Waiver:
        return Waiver(
            id=waiver_id,
            from_option=from_option,
            reason=self.reason,
            expires=self.expires.isoformat(),
            process=self.process or "",
            denials=self.denial.rules() if self.denial else [],
            check=self.check or "",
            known_failure=self.known_failure or "",
            fails_with=self.fails_with or "",
        )


def _day(value: object) -> date:
    """Return a date, or the one that an ISO string gives. Raise ValueError for anything else."""
    if isinstance(value, str):
        with suppress(ValueError):
            return date.fromisoformat(value)
    if isinstance(value, date) and not isinstance(value, datetime):
        return value
    raise ValueError(f'should be a day, as a datetime.date or such as "2027-03-01", and {value!r} is not')


class _MarkArguments(Table):
    fails_with: OneLine
    reason: OneLine
    expires: Annotated[date, BeforeValidator(_day)]


def waiver_of_mark(arguments: Mapping[str, object], check_id: str, place: str) -> Waiver:
    """Return the waiver that a mark on this check stands for. Raise ValueError for bad arguments."""
    try:
        mark = _MarkArguments.model_validate(dict(arguments))
    except ValidationError as error:
        raise ValueError("; ".join(problems(error, _MarkArguments))) from None
    # Workers must agree on the id, and each sees only the marks that its own device's tests have.
    digest = hashlib.sha256(ascii((check_id, mark.fails_with, mark.reason, str(mark.expires))).encode())
    return Waiver(
        id=f"{place} mark {digest.hexdigest()[:8]}",
        from_option=False,
        from_mark=True,
        reason=mark.reason,
        expires=mark.expires.isoformat(),
        known_failure=check_id,
        fails_with=mark.fails_with,
        checks=[check_id],
    )
