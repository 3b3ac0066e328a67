"""Calls one of the five checks with no pytest run around it, for tests that need hundreds of them."""

from collections.abc import Callable

import pytest

from adbgate.device import Device
from adbgate.model.errors import Unobservable
from adbgate.model.finding import Finding, failed, passed, skipped, unobservable
from pytest_adbgate.failed_assert import explain
from pytest_adbgate.readings import Readings, watch


def conclusion(test: Callable[[Device], None], device: Device) -> Finding:
    """Return the test's finding, in the plugin's words. A failed query is raised."""
    readings, subject = Readings(), vars(test)["pytestmark"][0].args[0]
    try:
        test(watch(device, lambda: readings))
    except AssertionError:
        unexplained = failed("an assert failed", expected="", seen="")
        raised = pytest.ExceptionInfo.from_current()
        return explain(unexplained, raised, readings, [], subject=subject, lead="", may_be_known=False)
    except pytest.skip.Exception as why:
        return skipped(str(why))
    except Unobservable as error:
        return unobservable(error)
    return readings.about(subject) or passed("")
