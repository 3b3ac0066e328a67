import re

import pytest

from adbgate import ActionFailed, Unobservable
from adbgate.model.record import Result, Status
from adbgate.model.verdict import decide
from fakes import opened_device

FLAG = "com.android.sidebar.flags.panel"
AWKWARD = 'it\'s $(a) "b"; c\nd'


def test_values_go_back_in_reverse_order_and_an_unset_one_is_unset_again(serve):
    device = opened_device(bench := serve({"settings": {"global.a": "old"}}))
    device.set_setting("global", "a", "1")
    device.set_property("debug.b", AWKWARD)
    device.set_device_config("c", "d", AWKWARD)
    device.set_setting("global", "a", None)
    assert (device.getprop("debug.b"), device.device_config("c", "d")) == (AWKWARD, AWKWARD)
    del bench.fake.commands[:]
    bench.monitored.restorer.put_back()
    assert [line for line in bench.fake.commands if re.match(r"setprop|\w+ (put|delete)", line)] == [
        "settings put --user 0 global a 1",
        "device_config delete c d",
        "setprop debug.b ''",
        "settings put --user 0 global a old",
    ]
    assert {change.outcome for change in bench.record().changes} == {"put back"}


def test_a_kept_value_stays_even_after_one_that_was_not(serve):
    device = opened_device(bench := serve())
    device.set_property("debug.a", "1")
    device.set_property("debug.a", "2", keep=True)
    bench.monitored.restorer.close()
    assert bench.fake.properties["debug.a"] == "2"


def test_root_is_borrowed_for_a_value_that_root_set(serve):
    device = opened_device(bench := serve())
    device.root()
    device.set_property("persist.a", "1")
    device.unroot()
    bench.monitored.restorer.close()
    assert (bench.fake.properties["persist.a"], bench.fake.root, bench.run_faults()) == ("", False, [])


def test_a_value_that_will_not_go_back_fails_the_run_and_the_others_still_do(serve):
    device = opened_device(bench := serve())
    device.set_property("debug.a", "1")
    device.set_setting("global", "b", "2")
    bench.add_fault(command="^settings delete", kind="error", status=0, stderr="")
    bench.monitored.restorer.close()
    (line,) = bench.run_faults()
    assert (line.status, line.subject) == (Status.FAIL, "global b")
    assert line.message.startswith('was not put back to unset: it reads back "2"')
    assert line.details == ["by hand: adb -s fake-0 shell 'settings delete --user 0 global b'"]
    assert (bench.fake.properties["debug.a"], decide(bench.record()).result) == ("", Result.FAIL)


def test_a_value_goes_back_after_the_transport_was_lost(serve):
    device = opened_device(bench := serve())
    device.set_setting("global", "b", "2")
    bench.fake.restart_adbd(root=True)
    bench.monitored.restorer.close()
    assert (bench.fake.profile.settings, decide(bench.record()).result) == ({}, Result.FAIL)


def test_a_value_that_cannot_be_read_is_never_written(serve):
    device = opened_device(bench := serve({"hidden_properties": ["debug."]}))
    with pytest.raises(Unobservable):
        device.set_property("debug.a", "1")
    assert "debug.a" not in bench.fake.properties


@pytest.mark.parametrize(
    ("android", "reboots", "source"), [("14 QPR3", 0, "local"), (15, 2, "local"), (17, 0, "default")]
)
def test_a_flag_takes_effect_and_goes_back_on_each_release(serve, android, reboots, source):
    device = opened_device(bench := serve({"android": android}))
    device.root()
    device.set_flag(FLAG, False)
    assert device.flag(FLAG).enabled is False
    bench.monitored.restorer.close()
    flag = device.flag(FLAG)
    assert (flag.enabled, flag.staged, flag.source, bench.fake.steps.count("reboot")) == (
        True,
        None,
        source,
        reboots,
    )


@pytest.mark.parametrize(
    ("name", "why"), [("android.os.stock_flag", "read-only"), (FLAG + "s", f"no such flag.*{FLAG}")]
)
def test_a_flag_that_cannot_be_set_says_why(serve, name, why):
    with pytest.raises(ActionFailed, match=why):
        opened_device(serve()).set_flag(name, False)
