"""A time in which a log level hid records is never taken for clean."""

import pytest

from adbgate import Unobservable
from adbgate.android.property_history import PropertyHistory
from adbgate.session.query import Query
from support.fakes import opened_device

READERS = {
    "a tag": lambda device, **keys: device.log("lost", tag="Sidebar", **keys),
    "any tag": lambda device, **keys: device.log("lost", **keys),
    "denials": lambda device, **keys: device.denials(domains=["sidebar_app"], **keys),
    "anr": lambda device, **keys: device.stability(["anr"], **keys),
    "watchdog": lambda device, **keys: device.stability(["watchdog"], **keys),
    "crashes": lambda device, **keys: device.crashes(**keys),
}


def silence_for_a_time(bench, name, level="S"):
    device = opened_device(bench)
    device.set_property(name, level)
    bench.monitored.restorer.put_back()
    return device


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_only_a_window_that_opens_after_the_silence_is_clean(serve, read):
    device = opened_device(serve())
    before = device.mark()
    device.shell("setprop persist.log.tag S")
    during = device.mark()
    device.shell("setprop persist.log.tag ''")
    assert read(device, since=device.mark()) == []
    for since in ("boot", "run", before, during):
        with pytest.raises(Unobservable, match=r"persist.log.tag=S held for a time"):
            read(device, since=since, allow_gaps=True)


def test_one_tags_silence_concerns_only_the_checks_that_it_could_blind(serve):
    device = silence_for_a_time(serve(), "log.tag.Chatty")
    assert [read(device) for name, read in READERS.items() if name != "any tag"] == [[]] * 5
    with pytest.raises(Unobservable, match=r"log.tag.Chatty=S"):
        READERS["any tag"](device)


def test_a_level_that_the_suite_lowers_hid_what_came_before(serve):
    device = opened_device(serve({"properties": {"log.tag.Sidebar": "E"}}))
    device.set_property("log.tag.Sidebar", "V")
    assert READERS["a tag"](device, since=device.mark()) == []
    with pytest.raises(Unobservable, match=r"log.tag.Sidebar=E"):
        READERS["a tag"](device)


@pytest.mark.parametrize(
    ("name", "level", "statuses"),
    [("log.tag", "S", ["SKIP"]), ("log.tag.AndroidRuntime", "F", ["SKIP"]), ("log.tag", "E", [])],
)
def test_the_closing_look_knows_of_a_silence_that_has_ended(serve, name, level, statuses):
    silence_for_a_time(bench := serve(), name, level)
    bench.monitored.end_run()
    assert [line.status for line in bench.run_faults()] == statuses


@pytest.mark.parametrize(
    ("command", "states"),
    [
        ("setprop log.tag S; crash; setprop log.tag ''", [{"log.tag": "S"}, {"log.tag": ""}]),
        ("""sh -c 'setprop "log.tag.A" W'""", [{"log.tag.A": "W"}]),
        ("su 0 /system/bin/setprop persist.log.tag S>/dev/null", [{"persist.log.tag": "S"}]),
        ("for t in a b; do setprop log.tag.$t $level; done", [{"log.tag": "$level"}]),
        ("setprop debug.log.tag S; getprop log.tag", []),
    ],
)
def test_a_level_is_read_from_a_raw_command(command, states):
    history = PropertyHistory()
    history.observe(Query(command, str), "")
    assert history.states[1:] == states
