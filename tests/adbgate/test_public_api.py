"""A name that is added here is a promise, and one that is removed breaks it."""

import inspect
import subprocess
import sys
from typing import get_args, get_origin, get_type_hints

import adbgate
from runs import CHECKOUT

NAMES = """ActionFailed Answer Device DeviceUnreachable Finding Garbled Kind QueryFailed QueryTimedOut
Unobservable __version__ failed not_applicable passed skipped"""
TYPES = """Activity Apex AppFunction BinderReply CaseResult Crash Denial Execution Feature File Flag Hal
Incident InitService Instrumentation KernelConfig KernelModule Layer LogRecord Mark Memory Mount Node Overlay
Owner Package Process SELinux SELinuxAccess Service Ui"""
CALLS = """activity apex app_function ask attach binder_call crashes denials device_config feature file flag
getprop hal init_service instrumentation kernel_config kernel_module layer log mark memory mount overlay
package process reboot screenshot selinux selinux_access serial service setting shell stability ui"""
ACTIONS = """expect_crash expect_restart install measure press pull push remount root set_device_config
set_flag set_property set_setting start_service stop_service tap type_text uninstall unroot wait_until"""


def test_the_package_offers_exactly_these_names():
    assert adbgate.__all__ == sorted([*NAMES.split(), *TYPES.split()])
    assert all(getattr(adbgate, name) for name in adbgate.__all__)


def test_the_device_offers_exactly_these_calls_and_the_manual_has_each():
    calls = sorted([*CALLS.split(), *ACTIONS.split()])
    assert [name for name in dir(adbgate.Device) if not name.startswith("_")] == calls
    manual = "".join(page.read_text() for page in (CHECKOUT / "docs").rglob("*.md"))
    assert [name for name in calls if f"device.{name}" not in manual and f"`{name}" not in manual] == []


def types_behind(owner: type, found: set[type]) -> set[type]:
    """adbgate's own types that the public calls and attributes of `owner` give, and so on from those."""
    internal = {"monitored", "probe"} if owner is adbgate.Device else set()
    hints = [hint for name, hint in get_type_hints(owner).items() if name[0] != "_" and name not in internal]
    for name, member in inspect.getmembers(owner):
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        if inspect.isfunction(function) and not name.startswith("_"):
            hints.append(get_type_hints(function)["return"])
    while hints:
        hints += get_args(hint := hints.pop())
        kind = get_origin(hint) or hint
        if isinstance(kind, type) and kind.__module__.startswith("adbgate") and kind not in found:
            found.add(kind)
            types_behind(kind, found)
    return found


def test_every_type_that_the_device_gives_can_be_imported_and_is_in_the_manual():
    given = types_behind(adbgate.Device, set())
    assert {"Answer", "Crash", "Node"} <= {kind.__name__ for kind in given}
    assert [kind for kind in given if getattr(adbgate, kind.__name__, None) is not kind] == []
    manual = (CHECKOUT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in TYPES.split() if f"`{name}`" not in manual] == []


def test_importing_the_package_loads_nothing_and_a_type_loads_no_pydantic():
    script = """import sys, adbgate
print(sorted(name for name in sys.modules if name.startswith("adbgate.")))
from adbgate import Service
print({"pydantic", "adbutils", "pytest"} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["['adbgate.version']", "set()"]
