from typing import Annotated

from pydantic import AfterValidator

from adbgate.android.kernel_modules import MODULES, check_module_name
from adbgate.device import Device
from adbgate.model.finding import Finding, passed
from adbgate.spec.fields import Text
from adbgate.spec.kind import PresenceKind, broken, mismatch


class KernelModuleCheck(PresenceKind):
    """A kernel module is loaded, or built in."""

    always_asks = [MODULES]
    naming = ("name", "built_in")

    name: Annotated[Text, AfterValidator(check_module_name)]
    """As /proc/modules has it. Dashes and underscores are the same."""
    built_in: bool | None = None
    """true: it is part of the kernel. false: it is a .ko file, so /proc/modules decides."""

    def _refuse_bad_input(self) -> None:
        if self.absent and self.built_in:
            raise ValueError("'absent = true' cannot go with 'built_in = true': use [[kernel_config]]")

    def subject(self) -> str:
        return f"kernel module {self.name}"

    def check(self, device: Device) -> Finding:
        module = device.kernel_module(self.name, loadable=self.built_in is False)
        expected = {None: "loaded or built in", True: "built in", False: "loaded"}[self.built_in]
        decided = self.presence(module.state is not None, module.state or expected, "not loaded")
        if decided:
            return decided
        if not module:
            return broken(mismatch("is", expected, str(module.state)))
        if self.built_in not in (None, module.built_in):
            return mismatch("is", expected, str(module.state))
        return passed(str(module.state))
