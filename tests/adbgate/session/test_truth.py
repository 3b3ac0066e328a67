import dataclasses
import inspect
import typing

import pytest

from adbgate import Device

CALLS = [name for name, _ in inspect.getmembers(Device, inspect.isfunction) if not name.startswith("_")]


@pytest.mark.parametrize("call", CALLS)
def test_no_call_gives_a_value_that_is_true_whatever_the_device_said(call):
    gives = typing.get_type_hints(getattr(Device, call))["return"]
    assert not dataclasses.is_dataclass(gives) or "__bool__" in vars(gives)


@pytest.mark.parametrize(
    ("call", "present", "absent"),
    [
        ("service", "sidebar", "side"),
        ("process", "logd", "log"),
        ("file", "/system/a", "/system/b"),
        ("layer", "Sidebar", "Side"),
    ],
)
def test_a_thing_is_true_only_when_it_is_there(serve, call, present, absent):
    ask = getattr(serve({"files": {"/system/a": {}}}).device(), call)
    assert (bool(ask(present)), bool(ask(absent))) == (True, False)


@pytest.mark.parametrize(
    ("call", "arguments", "advice"),
    [
        ("package", ["no.such"], ".installed or .enabled"),
        ("init_service", ["none"], ".running or .state"),
        ("memory", ["logd"], ".running or .pss_kb"),
        ("selinux", [], ".enforcing or .mode"),
        ("shell", ["true"], ".stdout or .exit_code"),
    ],
)
def test_a_value_with_two_meanings_asks_which(serve, call, arguments, advice):
    value = getattr(serve().device(), call)(*arguments)
    with pytest.raises(TypeError, match=f"neither true nor false: test its {advice}$"):
        bool(value)
