"""A spec as a pytest file, with one item for each of its tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from adbgate._util.text import visible
from pytest_adbgate import fleet
from pytest_adbgate.deadlines import DEFAULT_SECONDS

if TYPE_CHECKING:
    from adbgate.spec.judging import SpecCheck
    from adbgate.spec.loading import Spec


class SpecFile(pytest.File):
    def __init__(self, *, spec: "Spec", devices: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._spec = spec
        self._devices = devices

    def collect(self) -> Iterator["SpecItem"]:
        for check in self._spec.checks:
            for device, tag in zip(self._devices, fleet.tags(self._devices), strict=True):
                name = visible(check.name) + f"[{tag}]" * (len(self._devices) > 1)
                yield SpecItem.from_parent(self, name=name, check=check, device_name=device)


class SpecItem(pytest.Item):
    def __init__(self, *, check: "SpecCheck", device_name: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.check = check
        self.device_name = device_name
        self.add_marker(pytest.mark.adbgate(check.name))
        if asked_for := (check.kind.within or 0) + (getattr(check.kind, "timeout", None) or 0):
            self.add_marker(pytest.mark.timeout(DEFAULT_SECONDS + asked_for))

    def runtest(self) -> None:
        __tracebackhide__ = True
        self.config.pluginmanager.get_plugin("adbgate-checks").report_spec_check(self)  # type: ignore[union-attr]

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
