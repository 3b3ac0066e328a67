from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator

from adbgate._util.text import counted, shorten
from adbgate.android.as_faults import faults_of_each
from adbgate.android.denials import check_scope, check_type_name
from adbgate.android.logs.reading import SHOW_SYSTEM_LOG
from adbgate.android.selinux import name_query
from adbgate.device import Device
from adbgate.model.finding import Finding, failed, passed
from adbgate.model.waivers import DenialRule
from adbgate.session.query import Queries
from adbgate.spec.fields import Text
from adbgate.spec.kind import Windowed

SHOWN_IN_DETAIL = 20

TypeName = Annotated[Text, AfterValidator(check_type_name)]


class DenialsCheck(Windowed):
    """SELinux denied nothing in the window to these domains, or on these types."""

    judges_denials = True
    seeks_faults = True

    domains: list[TypeName] = []
    """A denial counts when its scontext has one of these."""
    types: list[TypeName] = []
    """A denial also counts when its tcontext has one of these."""

    def _refuse_bad_input(self) -> None:
        if not self.domains and not self.types:
            raise ValueError("needs a name in 'domains' or 'types'")
        check_scope(self.domains, self.types)

    def subject(self) -> str:
        return f"denials for {shorten(', '.join(dict.fromkeys(self.domains + self.types)), 80)}"

    def first_queries(self) -> Queries:
        return [
            *super().first_queries(),
            *(name_query(name, domain=True) for name in self.domains),
            *(name_query(name, domain=False) for name in self.types),
        ]

    def check(self, device: Device) -> Finding:
        since = self.opening(device.probe)
        found = device.denials(self.domains, self.types, since=since, allow_gaps=self.allow_gaps)
        period = self.period(device.probe)
        if not found:
            return passed(f"none {period}")
        more = f"; and {len(found) - 1} more" if len(found) > 1 else ""
        finding = failed(
            f"{len(found)} {period}: {shorten(str(found[0]), 300)}{more}",
            expected="no denial",
            seen=counted(len(found), "denial"),
            details=tuple(shorten(str(denial), 500) for denial in found[:SHOWN_IN_DETAIL] if more),
            command=SHOW_SYSTEM_LOG,
        )
        rules = {
            str(DenialRule(d.source, d.target, d.tclass, permission))
            for d in found
            for permission in d.permissions
        }
        faults = faults_of_each(found, " ".join(self.domains + self.types), finding.message)
        return replace(finding, denials=tuple(sorted(rules)), faults=faults)
