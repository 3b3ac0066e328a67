import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from adbgate import ActionFailed, QueryFailed, Unobservable
from adbgate.model.record import Result, Status
from adbgate.model.verdict import decide
from support.fakes import BREAKAGES, opened_device, served
from support.records import as_evidence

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
    assert line.message.startswith("was not put back: it reads back another value")
    assert line.details[0].endswith(": adbgate restore --serial=fake-0")
    assert (bench.fake.properties["debug.a"], decide(bench.record()).result) == ("", Result.FAIL)


def test_a_value_goes_back_after_the_transport_was_lost(serve):
    device = opened_device(bench := serve())
    device.set_setting("global", "b", "2")
    bench.fake.restart_adbd(root=True)
    bench.monitored.restorer.close()
    assert (bench.fake.settings, decide(bench.record()).result) == ({}, Result.FAIL)


def test_a_value_that_cannot_be_read_is_never_written(serve):
    device = opened_device(bench := serve({"hidden_properties": ["debug."]}))
    with pytest.raises(Unobservable):
        device.set_property("debug.a", "1")
    assert "debug.a" not in bench.fake.properties


@pytest.mark.parametrize(
    ("android", "reboots", "source"), [("15 QPR2", 2, "local"), (15, 2, "local"), (17, 2, "default")]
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


def test_a_release_that_only_lists_flags_is_not_rebooted(serve):
    device = opened_device(bench := serve({"android": "14 QPR3"}))
    device.root()
    with pytest.raises(ActionFailed, match="unrecognized subcommand"):
        device.set_flag(FLAG, False)
    bench.monitored.restorer.close()
    assert (bench.fake.steps.count("reboot"), bench.run_faults()) == (0, [])


def flip_flags(serve, android, *names):
    """Flip each flag, with a setting after each. Return the bench, with the steps so far forgotten."""
    bench = serve({"android": android, "flags": {name: {} for name in names}})
    (device := opened_device(bench)).root()
    for name in names:
        device.set_flag(name, not device.flag(name).enabled)
        device.set_setting("global", name, "1")
    del bench.fake.steps[:]
    return bench


@pytest.mark.parametrize("android", [15, "15 QPR2", 17])
@pytest.mark.parametrize(("names", "reboots"), [(["a.a", "a.b", "a.c"], 1), (["a.a", "a.a", "a.b"], 3)])
@pytest.mark.exhaustive
def test_flags_share_the_reboot_that_puts_them_back(serve, android, names, reboots):
    bench = flip_flags(serve, android, *names)
    bench.monitored.restorer.close()
    assert {(bench.fake.flags[name].enabled, bench.fake.flags[name].staged) for name in names} == {
        (True, None)
    }
    assert (bench.fake.steps.count("reboot"), bench.fake.settings, bench.run_faults()) == (reboots, {}, [])
    assert {one.outcome for one in bench.record().changes if one.action == "set_flag"} == {"put back"}


def test_a_flag_that_misses_the_shared_reboot_gets_its_own(serve):
    bench = flip_flags(serve, 17, "a.a", "a.b")
    bench.add_fault(command="^aflags (unset|enable) a.a", kind="error", times=2)
    bench.monitored.restorer.close()
    assert (bench.fake.flags["a.a"].enabled, bench.fake.steps.count("reboot")) == (True, 2)


def test_a_value_that_root_set_goes_back_after_a_reboot_that_nobody_asked_for(serve):
    device = opened_device(bench := serve({"properties": {"persist.a": "own"}}))
    device.root()
    device.set_property("persist.a", "new")
    bench.fake.reboot()
    bench.monitored.restorer.close()
    assert (bench.fake.properties["persist.a"], bench.fake.root) == ("own", False)
    bench.monitored.close()
    assert [result.cause for result in bench.run_faults()] == ["rebooted"]


@pytest.mark.parametrize(
    ("name", "why"), [("android.os.stock_flag", "read-only"), (FLAG + "s", f"no such flag.*{FLAG}")]
)
def test_a_flag_that_cannot_be_set_says_why(serve, name, why):
    with pytest.raises(ActionFailed, match=why):
        opened_device(serve()).set_flag(name, False)


@pytest.mark.usefixtures("clock")
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20))
@example("one\r\ntwo\r\n")
@example("\n")
@example("NULL")
def test_a_value_goes_back_byte_for_byte(old):
    with served() as bench:
        device, fake = opened_device(bench), bench.fake
        fake.settings["global.a"] = fake.device_config["a.b"] = fake.properties["debug.a"] = old
        device.set_setting("global", "a", "new\r\n")
        device.set_device_config("a", "b", "new\r\n")
        device.set_property("debug.a", "new\r\n")
        bench.monitored.restorer.close()
        now = fake.settings["global.a"], fake.device_config["a.b"], fake.properties["debug.a"]
        assert (now, bench.run_faults()) == ((old,) * 3, [])


@pytest.mark.parametrize("old", ["caf\udce9", "0123456789" * 7000, "null"], ids=["latin-1", "70 kB", "null"])
@pytest.mark.parametrize(
    ("table", "call"), [("settings", "set_setting"), ("device_config", "set_device_config")]
)
def test_a_value_that_could_not_go_back_exactly_is_not_changed_unless_kept(serve, table, call, old):
    device = opened_device(bench := serve())
    (stored := getattr(bench.fake.profile, table))["global.a"] = old
    with pytest.raises(Unobservable, match=r"global a could not be put back.*set keep"):
        getattr(device, call)("global", "a", "1")
    assert (stored["global.a"], bench.record().changes[0].outcome) == (old, "failed")
    getattr(device, call)("global", "a", "1", keep=True)
    assert stored["global.a"] == "1"


def test_a_row_with_no_value_counts_as_unset(serve):
    device = opened_device(bench := serve())
    bench.add_fault(command="^settings list", kind="error", status=0, stdout="a=null\n", stderr="")
    bench.add_fault(command="^content", kind="error", status=0, stdout="Row: 0 value=NULL\n", stderr="")
    device.set_setting("global", "a", "1")
    assert bench.fake.settings == {"global.a": "1"}


def test_nothing_is_changed_without_a_journal(serve, monkeypatch):
    monkeypatch.setenv("ADBGATE_LOCK_DIR", "/dev/null/locks")
    device = opened_device(bench := serve())
    with pytest.raises(Unobservable, match="the host cannot keep its journal"):
        device.set_setting("global", "a", "1")
    assert bench.fake.settings == {}


def test_an_old_value_is_in_no_record_even_when_the_device_repeats_it(serve):
    device = opened_device(bench := serve({"properties": {"persist.a": "tok-51c0ffee"}}))
    bench.fake.root = True
    device.set_property("persist.a", "1")
    bench.add_fault(
        command="^setprop", kind="error", stderr="Failed to set property 'persist.a' to 'tok-51c0ffee'."
    )
    bench.monitored.restorer.close()
    assert "to 'OLD-VALUE'" in bench.run_faults()[0].message
    assert "51c0ffee" not in as_evidence(bench.record())


@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    ("call", "question"),
    [
        ("set_setting", "^settings get"),
        ("set_setting", "^settings list"),
        ("set_setting", "^content"),
        ("set_device_config", "^device_config list"),
    ],
)
def test_a_value_is_not_changed_when_a_question_about_the_old_one_fails(serve, call, question, how):
    stored = {"global.a": "null"}
    device = opened_device(bench := serve({"settings": stored, "device_config": stored}))
    bench.break_query(question, how)
    with pytest.raises(QueryFailed):
        getattr(device, call)("global", "a", "1")
    assert bench.fake.settings == bench.fake.device_config == stored


def test_libc_s_warning_of_a_hidden_property_is_no_failed_query(serve):
    device = opened_device(bench := serve({"hidden_properties": ["debug."]}))
    warning = 'libc: Access denied finding property "debug.a"\n'
    bench.add_fault(command="^getprop debug", kind="error", status=0, stdout="\n", stderr=warning)
    with pytest.raises(Unobservable, match="hidden from the shell"):
        device.set_property("debug.a", "1")
