from typing import Literal

from adbgate.android.settings import setting_query
from adbgate.device import Device
from adbgate.model.finding import Finding
from adbgate.session.query import Queries
from adbgate.spec.fields import Name, Natural
from adbgate.spec.value import Value


class SettingCheck(Value):
    """A value in Settings.System, Settings.Secure or Settings.Global."""

    naming = ("namespace", "name", "user")
    reads_as_unset = {"null": "the device prints null for an unset setting"}

    namespace: Literal["system", "secure", "global"]
    """The table that holds it."""
    name: Name
    """Its key, such as screen_brightness."""
    user: Natural | None = None
    """Whose setting. By default, the current user's."""

    def _refuse_bad_input(self) -> None:
        super()._refuse_bad_input()
        if self.namespace == "global" and self.user is not None:
            raise ValueError("a global setting is the same for every user: leave out 'user'")

    def subject(self) -> str:
        whose = "" if self.user is None else f" of user {self.user}"
        return f"setting {self.namespace} {self.name}{whose}"

    def first_queries(self) -> Queries:
        return [setting_query(self.namespace, self.name, self.user)]

    def check(self, device: Device) -> Finding:
        return self.judge(device.setting(self.namespace, self.name, self.user))
