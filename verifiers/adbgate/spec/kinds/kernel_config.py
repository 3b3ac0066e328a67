import re
from typing import Annotated

from pydantic import AfterValidator

from adbgate._util.text import quote
from adbgate.android.kernel_config import CONFIG, UNLISTED, check_option_name, find_option
from adbgate.device import Device
from adbgate.model.finding import Finding, failed, passed
from adbgate.spec.fields import Text
from adbgate.spec.kind import PresenceKind, differs, unsure

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,19})|0[xX][0-9a-fA-F]{1,16}")


class KernelConfigCheck(PresenceKind):
    """An option of the running kernel is set."""

    always_asks = [CONFIG]

    name: Annotated[Text, AfterValidator(check_option_name)]
    equals: Text | int | None = None
    """Such as "y", "m", "n", a number, or a string without its quotes. By default, anything but "n"."""

    def subject(self) -> str:
        return f"kernel option {self.name}"

    def check(self, device: Device) -> Finding:
        option = find_option(device.probe, self.name)
        should_be_off = self.absent or self.equals == "n"
        if option is None and should_be_off and self.if_missing == "fail":
            raise device.probe.cannot_see(UNLISTED)
        if option is not None and self.equals == "n":
            return differs("value", "n", option.value) or passed("not set, as expected")
        there = f"set to {quote(option.value)}" if option else "set"
        not_there = "not in the kernel's configuration" if option is None else "not set"
        decided = self.presence(bool(option), there, not_there)
        if decided:
            return decided if option is not None else unsure(decided, UNLISTED)
        assert option is not None
        if not isinstance(self.equals, int):
            return differs("value", self.equals, option.value) or passed(there)
        if _NUMBER.fullmatch(option.value) and int(option.value, 0) == self.equals:
            return passed(there)
        return failed(f"{there}, expected {self.equals}", expected=str(self.equals), seen=option.value)
