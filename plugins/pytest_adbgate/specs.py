"""Makes a spec a pytest file, with one item for each of its tables on each device."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from pytest_adbgate import fleet
from pytest_adbgate.deadlines import DEFAULT_SECONDS, is_untimed, settings_of
from pytest_adbgate.running_check import RUNNING

if TYPE_CHECKING:
    from adbgate.spec.judging import SpecCheck
    from adbgate.spec.loading import Spec


class SpecFile(pytest.File):
    def __init__(self, *, spec: "Spec", devices: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._spec = spec
        self._devices = devices

    def collect(self) -> Iterator["SpecItem"]:
        for number, check in enumerate(self._spec.checks):
            for device, tag in zip(self._devices, fleet.tags(self._devices), strict=True):
                name = check.key + (f"[{tag}]" if len(self._devices) > 1 else "")
                # As text, the id is split at `[` and `::` just as --lf splits the one in its cache.
                nodeid = f"{self.nodeid}::{name}"
                yield SpecItem.from_parent(
                    self, name=name, nodeid=nodeid, check=check, number=number, device_name=device
                )


class SpecItem(pytest.Item):
    """One table of a spec on one device. `number` is its place in the spec."""

    def __init__(self, *, check: "SpecCheck", number: int, device_name: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.check = check
        self.number = number
        self.device_name = device_name
        self.add_marker(pytest.mark.adbgate(check.name, action=check.is_action))
        asked_for = check.longest_wait
        # A project's usual limit must not cut a wait that the table asks for. One on the command line may.
        # A listing may lack pytest-timeout, and so its option.
        may_be_raised = getattr(self.config.option, "timeout", 0) is None
        if asked_for > 0 and may_be_raised and not is_untimed(settings_of(self)):
            self.add_marker(pytest.mark.timeout(DEFAULT_SECONDS + asked_for))

    @property
    def function(self) -> Callable[[], None]:
        """Many a conftest reads `item.function` of every item, as pytest-html's guide does."""
        return self.runtest

    def runtest(self) -> None:
        """Judge a table of a spec."""
        # It loads pydantic, which a run with no spec does not need.
        from adbgate.spec.judging import run_table

        __tracebackhide__ = True
        running = self.stash[RUNNING]
        running.end_with(run_table(self.check, running.device, running.run))

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
