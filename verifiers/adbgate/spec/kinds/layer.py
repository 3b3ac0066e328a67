import re
from functools import partial

from adbgate.android.layers import LAYERS, has_layer
from adbgate.android.screen.screenshots import screenshot_for_report
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.spec.fields import OneLine, Pattern, found
from adbgate.spec.kind import PresenceKind


class LayerCheck(PresenceKind):
    """SurfaceFlinger has a layer."""

    always_asks = [LAYERS]
    naming = ("name", "matches")

    name: OneLine | None = None
    """Its whole name, without the #number."""
    matches: Pattern | None = None
    """A regular expression, found anywhere in a layer's name."""

    def _refuse_bad_input(self) -> None:
        if (self.name is None) == (self.matches is None):
            raise ValueError("needs exactly one of 'name' and 'matches'")
        if self.name and re.search(r"#[0-9]+\Z", self.name):
            raise ValueError("'name' goes without the #number, which changes from run to run")

    def subject(self) -> str:
        return f"layer {self.name or f'/{self.matches}/'}"

    def check(self, device: Device) -> Finding:
        if self.matches is None:
            present = device.layer(self.name or "").present
        else:
            present = has_layer(device.probe, partial(found, self.matches))
        screenshot_for_report(device.probe)
        return self.presence(present, "present", "not present") or passed("present")
