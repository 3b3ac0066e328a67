"""A fleet's failures and skips, each said once however many devices share it."""

from dataclasses import dataclass

from adbgate._util.text import counted
from adbgate.model.cause import LAB_CAUSES, Cause
from adbgate.model.record import Check, Record, Result, Status
from adbgate.model.signatures import steady
from adbgate.model.verdict import Verdict, waiver_of
from adbgate.reports.rows import roots_of
from adbgate.reports.wording import first_reasons, main_reasons


@dataclass
class Group:
    checks: list[Check]
    places: dict[str, int]
    """For each device, the place in the record of its first check here."""
    followers: int = 0

    @property
    def first(self) -> Check:
        return self.checks[0]

    @property
    def line(self) -> str:
        """The first device's words."""
        others = len({check.subject for check in self.checks}) - 1
        subject = self.first.subject + f" (and {counted(others, 'more check')})" * bool(others)
        return f"{subject} {self.first.message}".strip()

    @property
    def alike_only(self) -> bool:
        return len({check.message for check in self.checks}) > 1

    @property
    def reason(self) -> str:
        more = len(self.places) - 1
        where = f" [{self.first.device}]" if self.first.device else ""
        if more:
            how = "alike" if self.alike_only else "the same"
            where += f", and {how} on {counted(more, 'more device')}"
        return self.line + where + f"; {self.followers} more with the same cause" * bool(self.followers)


def group_by_cause(record: Record) -> list[Group]:
    """Failures before skips, and the most widespread first."""
    roots = roots_of(record)
    groups: dict[object, Group] = {}
    followed = []
    for place, check in enumerate(record.checks):
        if check.status not in (Status.FAIL, Status.SKIP) or waiver_of(check, record):
            continue
        root = roots.get((check.device, check.id))
        if root and root.status is check.status and not root.same_cause_as:
            followed.append(_key(root))
            continue
        group = groups.setdefault(_key(check), Group([], {}))
        group.checks.append(check)
        group.places.setdefault(check.device, place)
    for key in followed:
        if key in groups:
            groups[key].followers += 1
    return sorted(groups.values(), key=lambda g: (g.first.status is not Status.FAIL, -len(g.places)))


def fleet_reasons(verdict: Verdict, groups: list[Group]) -> list[str]:
    unexplained = verdict.result is Result.FAIL and not verdict.failed
    if unexplained or not groups:
        return main_reasons(verdict)
    return first_reasons([group.reason for group in groups])


def _key(check: Check) -> object:
    message = check.message.replace(check.device, "") if check.device else check.message
    what = frozenset(check.crashes + check.denials) or steady(message)
    # A lost device fails every check, for one reason.
    whole_device = check.cause in LAB_CAUSES or check.cause is Cause.NOT_RUN
    return check.status, check.cause, "" if whole_device else check.subject, what, bool(check.device)
