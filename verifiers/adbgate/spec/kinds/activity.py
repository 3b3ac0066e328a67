from typing import Annotated

from pydantic import AfterValidator

from adbgate._util.text import quote
from adbgate.android.activities import check_component, in_full, start
from adbgate.android.screen.screenshots import screenshot_for_report
from adbgate.device import Device
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import Natural, Seconds, Text
from adbgate.spec.kind import PresenceKind

Component = Annotated[Text, AfterValidator(check_component)]


class ActivityCheck(PresenceKind):
    """An activity launches and has focus on a display."""

    acts = True
    makes_a_change = True
    naming = ("component",)

    component: Component
    """Its package and class, such as com.android.sidebar/.PanelActivity."""
    display: Natural = 0
    """The logical id of the display."""
    lands_on: Component | None = None
    """The activity that should have focus instead, when this one only forwards to it."""
    timeout: Seconds | None = None
    """For the launch, in place of --query-timeout."""

    def subject(self) -> str:
        return f"activity {self.component}" + (f" on display {self.display}" if self.display else "")

    def check(self, device: Device) -> Finding:
        if self.absent:
            exists = start(device.probe, self.component, 0, None).outcome != "missing"
            screenshot_for_report(device.probe)
            return self.presence(exists, "exists", "does not exist") or passed("exists")
        seen = device.activity(self.component, self.display, lands_on=self.lands_on, timeout=self.timeout)
        screenshot_for_report(device.probe, self.display)
        decided = None if seen.exists is None else self.presence(seen.exists, "exists", "does not exist")
        if decided:
            return decided
        if not seen.launched:
            return failed(f"did not launch: {seen.problem}", expected="a launch", seen=seen.problem)
        if not seen.focused:
            holder = "no window" if seen.focus is None else quote(seen.focus)
            wanted = quote(in_full(self.lands_on or self.component))
            return failed(f"launched, but {holder} has focus", expected=wanted, seen=holder)
        return passed(
            f"launched, and {self.lands_on} has focus" if self.lands_on else "launched and has focus"
        )
