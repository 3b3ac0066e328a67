"""[[property]]"""

from typing import Self

from pydantic import model_validator

from adbgate.android.properties import PROPERTIES
from adbgate.device import Device
from adbgate.model.finding import Finding
from adbgate.session.query import Queries
from adbgate.spec.fields import PropertyName
from adbgate.spec.value import Value


class PropertyCheck(Value):
    """A system property's value."""

    name: PropertyName

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.equals == "":
            raise ValueError("an empty property is an unset one: write 'absent = true'")
        return self

    def subject(self) -> str:
        return f"property {self.name}"

    def first_queries(self) -> Queries:
        return [PROPERTIES]

    def check(self, device: Device) -> Finding:
        return self.judge(device.getprop(self.name) or None)
