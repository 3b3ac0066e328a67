from functools import partial
from typing import Annotated

from pydantic import AfterValidator

from adbgate._util.patterns import check_line_pattern, found, slip_for
from adbgate.android.layers import LAYERS, check_layer_name, has_layer
from adbgate.android.screen.screenshots import screenshot_for_report
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.spec.fields import Pattern, Text
from adbgate.spec.kind import PresenceKind


class LayerCheck(PresenceKind):
    """SurfaceFlinger has a layer."""

    always_asks = [LAYERS]
    naming = ("name", "matches")

    name: Annotated[Text, AfterValidator(check_layer_name)] | None = None
    """Its whole name, without the #number."""
    matches: Annotated[Pattern, AfterValidator(check_line_pattern)] | None = None
    """A regular expression, found anywhere in a layer's name."""

    def _refuse_bad_input(self) -> None:
        if (self.name is None) == (self.matches is None):
            raise ValueError("needs exactly one of 'name' and 'matches'")

    def subject(self) -> str:
        return f"layer {self.name or f'/{self.matches}/'}"

    def check(self, device: Device) -> Finding:
        if self.matches is None:
            present = device.layer(self.name or "").present
        else:
            present = has_layer(device.probe, partial(found, self.matches), partial(slip_for, self.matches))
        screenshot_for_report(device.probe)
        return self.presence(present, "present", "not present") or passed("present")
