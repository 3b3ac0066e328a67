from typing import Annotated

from pydantic import Field

from adbgate._util.text import quote
from adbgate.android.screen.screenshots import screenshot_for_report
from adbgate.android.screen.ui import check_selector
from adbgate.device import Device
from adbgate.model.errors import Unobservable
from adbgate.model.finding import Finding, passed
from adbgate.spec.fields import Seconds, Text
from adbgate.spec.kind import PresenceKind


class UiCheck(PresenceKind):
    """A view with this id or text is shown."""

    # A device takes one UiAutomation client at a time.
    acts = True
    naming = ("id", "text", "timeout")

    id: Text | None = None
    """Its resource id: com.android.sidebar:id/panel, or panel for that id in any package."""
    text: Annotated[Text, Field(min_length=1)] | None = None
    """All of its text. With `id`, one view must have both."""
    timeout: Seconds | None = None
    """For the dump, in place of 30 seconds or a longer --query-timeout."""

    def _refuse_bad_input(self) -> None:
        check_selector(self.id, self.text)

    @property
    def only_looks(self) -> bool:
        return True

    def subject(self) -> str:
        return " ".join(filter(None, ["ui", self.id, self.text and quote(self.text)]))

    def check(self, device: Device) -> Finding:
        try:
            seen = device.ui(id=self.id, text=self.text, timeout=self.timeout)
        except Unobservable:
            screenshot_for_report(device.probe)
            raise
        screenshot_for_report(device.probe, (seen.nodes[0].display or 0) if seen.shown else 0)
        return self.presence(seen.shown, "shown", "not shown") or passed("shown")
