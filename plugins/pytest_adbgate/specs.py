"""A spec as a pytest file, with one item for each of its tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from adbgate.text import visible
from pytest_adbgate.deadlines import DEFAULT_SECONDS

if TYPE_CHECKING:
    from adbgate.spec.judging import SpecCheck
    from adbgate.spec.loading import Spec


class SpecFile(pytest.File):
    def __init__(self, *, spec: "Spec", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._spec = spec

    def collect(self) -> Iterator["SpecItem"]:
        for check in self._spec.checks:
            yield SpecItem.from_parent(self, name=visible(check.name), check=check)


class SpecItem(pytest.Item):
    def __init__(self, *, check: "SpecCheck", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.check = check
        self.add_marker(pytest.mark.adbgate(check.name))
        if asked_for := (check.kind.within or 0) + (getattr(check.kind, "timeout", None) or 0):
            self.add_marker(pytest.mark.timeout(DEFAULT_SECONDS + asked_for))

    def runtest(self) -> None:
        __tracebackhide__ = True
        self.config.pluginmanager.get_plugin("adbgate-checks").report_spec_check(self)  # type: ignore[union-attr]

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
