import pytest

from rig import why_unavailable


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("rig") and (reason := why_unavailable()):
        pytest.skip(reason)
