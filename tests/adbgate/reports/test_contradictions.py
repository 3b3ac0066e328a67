from dataclasses import replace

import pytest

from adbgate.model.cause import Cause
from adbgate.model.record import Chain, RunOptions, Status, Waiver
from adbgate.reports.contradictions import contradictions
from support import records

WAIVER = Waiver(id="w", from_option=False, reason="r", expires="2026-03-01")
CHAIN = Chain(feature="f", build_id="b", sources={"r": "1"}, device_paths={"x": "/x"})
CHAIN.checks = CHAIN.links()
CAUSES = {
    Status.PASS: "ok",
    Status.FAIL: "mismatch missing crashed rebooted query_failed timed_out unreachable test_error",
    Status.SKIP: "missing unobservable skipped left_out not_collected no_device no_question blocked "
    "stopped in_doubt no_chain not_run",
    Status.KNOWN: "mismatch missing crashed",
    Status.NOT_APPLICABLE: "missing not_applicable",
}


def found(*checks, **changes):
    """In a passed run on the device `a`, with these further lines."""
    record = replace(records.passing(("a",)), **changes)
    return list(contradictions(replace(record, checks=[*record.checks, *checks])))


def line(**changes):
    return records.check(**{"id": "x", "device": "a", **changes})


def failure(**changes):
    return line(status=Status.FAIL, cause=Cause.MISMATCH, **changes)


def test_a_device_run_names_no_fake():
    options = RunOptions(fake_device="healthy")
    assert found() == found(source="fake", options=options) == []
    assert found(options=options) == ["its source is a device, but its options name a fake"]


def test_dates():
    assert found(finished_at=None, waivers=[WAIVER]) == []
    assert found(started_at="2026-03-01T12:00:00", finished_at="noon") == [
        "started_at has no time zone",
        "finished_at is not a time",
    ]
    for day in ("20260301", "never"):
        assert found(waivers=[replace(WAIVER, expires=day)]) == ['waiver "w" has no valid date']


def test_names():
    record = records.passing(("a",))
    record.devices.append(record.devices[0])
    record.commands.append(record.commands[0])
    record.waivers = [WAIVER, WAIVER]
    record.suite.required.append("boot")
    record.suite.own.append("y")
    record.checks += [line(id=""), line(), line()]
    assert list(contradictions(record)) == [
        'device "a" appears 2 times',
        'command "a/boot" appears 2 times',
        'waiver "w" appears 2 times',
        'required check "boot" appears 2 times',
        "a check has no id",
        'check "x" has 2 results on "a"',
        'check "y" is the suite\'s own, but is not required',
    ]


@pytest.mark.parametrize("status", Status)
def test_each_status_has_its_causes(status):
    fitting = [cause for cause in Cause if not found(line(status=status, cause=cause))]
    assert fitting == CAUSES[status].split()


def test_a_failure_follows_only_from_a_failure():
    assert found(failure(), failure(id="y", same_cause_as="x")) == []
    assert found(failure(same_cause_as="boot")) == ['check "x" follows from "boot", which did not fail']


def test_a_pass_of_a_bundled_check_rests_on_a_command():
    record = records.passing()
    for check in record.checks[2:]:
        check.commands = []
    assert list(contradictions(record)) == ['check "crashes" passed, but rests on no command']
    bundled = "adbgate/suites/aohp.toml::x"
    assert found(line(id=bundled)) == [f'check "{bundled}" passed, but rests on no command']
    assert found(failure(id=bundled)) == []


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        ({"device": "b"}, "passed on the answer of another device"),
        ({"error": "lost"}, 'passed, but its command "c1" failed'),
        ({"status": None}, 'passed, but its command "c1" failed'),
        ({"status": None, "counts": False}, ""),
    ],
)
def test_a_pass_rests_on_good_answers_of_its_own_device(asked, why):
    both = records.passing(("a", "b"))
    rest = {"devices": both.devices, "commands": [*both.commands, records.command(**{"device": "a"} | asked)]}
    assert found(line(commands=["c1"]), **rest) == [f'check "x" {why}'] * bool(why)
    assert found(failure(commands=["c1"]), **rest) == []
    assert found(failure(commands=["c1"])) == ['check "x" rests on command "c1", which is missing']


def test_a_chain():
    assert found(chain=replace(CHAIN, checks=[])) == ["its chain does not list the checks of a whole chain"]
    assert found(*(line(id=link, commands=["a/boot"]) for link in CHAIN.checks), chain=CHAIN) == []
    assert found(*(line(id=link) for link in CHAIN.checks), chain=CHAIN) == [
        'check "chain:artifact:x" passed, but rests on no command',
        'check "chain:restarted" passed, but rests on no command',
    ]
    lines = line(id="chain:repos"), line(id="chain:build"), failure(id="chain:deployed")
    for unbuilt in (replace(CHAIN, build_id=""), replace(CHAIN, sources={})):
        assert found(*lines, chain=unbuilt) == ['check "chain:build" passed, but the chain has no build']


def test_results_belong_to_a_device_that_answered():
    whole, silent = records.passing(("a",)), records.device("b", answered=False, boot_ids=[])
    stranger = ['device "b" has results, but is not among the devices']
    unanswered = [*whole.commands, records.command(device="b", status=None)]
    assert found(line(device="b")) == found(commands=unanswered) == stranger
    assert found(failure(device="b")) == []
    devices, heard = [*whole.devices, silent], ['device "b" never answered, but has answers']
    assert found(failure(device="b"), devices=devices, commands=unanswered) == []
    assert found(line(device="b"), devices=devices) == heard
    assert found(devices=devices, commands=[*whole.commands, records.command(device="b")]) == heard
    assert found(devices=[*whole.devices, replace(silent, boot_ids=["1"])]) == heard
    assert found(line(device="b"), devices=devices, finished_at=None) == []
