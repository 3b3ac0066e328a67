"""Wires the checkout: `testpaths` names the sidebar suite, and this keeps `tests/` off real devices."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest

from adbgate.lab import option_flags

OWN_TESTS = Path(__file__).resolve().parent / "tests"


def pytest_configure(config: pytest.Config) -> None:
    paths = [(config.invocation_params.dir / word.partition("::")[0]).resolve() for word in config.args]
    if not any(path.is_relative_to(OWN_TESTS) or OWN_TESTS.is_relative_to(path) for path in paths):
        return
    if option_flags.any_given(config.option) or not all(path.is_relative_to(OWN_TESTS) for path in paths):
        raise pytest.UsageError("run the project's own tests by themselves, with no device: pytest tests")
    for name in list(os.environ):
        if name.startswith(("ANDROID_", "ADB_", "DEMO_")):
            del os.environ[name]
    # Each of the hundreds of child runs would compile its plugins again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # No server can listen below /dev/null, so a test that names none of its own reaches none.
    os.environ["ADB_SERVER_SOCKET"] = f"localfilesystem:{os.devnull}/adb"
    os.environ["ADBGATE_LOCK_DIR"] = locks = tempfile.mkdtemp(prefix="adbgate-locks-")
    config.add_cleanup(partial(shutil.rmtree, locks, ignore_errors=True))
    config.pluginmanager.import_plugin("no_skips")
    config.pluginmanager.import_plugin("fake_fixtures")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    """Return two more than the cores: the project's tests spend part of their time waiting."""
    if config.args != [OWN_TESTS.name]:
        return None
    return 2 + (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
