from typing import Literal, Self

from pydantic import model_validator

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

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.namespace == "global" and self.user is not None:
            raise ValueError("a global setting is the same for every user: leave out 'user'")
        return self

    def subject(self) -> str:
        whose = "" if self.user is None else f" of user {self.user}"
        return f"setting {self.namespace} {self.name}{whose}"

    def first_queries(self) -> Queries:
        return [setting_query(self.namespace, self.name, self.user)]

    def check(self, device: Device) -> Finding:
        return self.judge(device.setting(self.namespace, self.name, self.user))
