"""The [[waiver]] table."""

from datetime import date
from typing import Annotated

from pydantic import Field

from adbgate.model.record import Waiver
from adbgate.model.waivers import DenialRule
from adbgate.spec.fields import OneLine, Table, shaped

_Word = Annotated[str, shaped(r"\w+", "a bare SELinux name, such as sidebar_app")]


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

    process: Annotated[str, shaped(r"[^\s*?\[]+", "one process's exact name")] | None = None
    """Covers this process's crashes."""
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
