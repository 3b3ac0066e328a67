"""Each remedy that a SKIP names for a gap leads to a PASS, on the build that it is named for."""

import re
import shlex

import pytest

from adbgate.adb.frames import ShellStream
from adbgate.model.record import RunOptions, Status
from adbgate.spec.loading import load_spec
from support.fakes import Bench, line_of
from support.log_limits import ABSENT, BURST, DENIALS, FLOOD, burst, flood_fault, limited, with_bursts
from support.log_records import flood, line
from support.runs import sampled

STEP = '[[command]]\nrun = "true"\n'
REBOOT = "[[do]]\nreboot = true\n"
ANRS = '[[stability]]\nsources = ["anr"]\n'
DROP = {"buffer": "events", "priority": "I", "tag": "liblog", "message": "37"}
NOISY_BOOT = {"chatter": {"Zygote": {"phase": "starting", "repeat": 1000, "message": "x" * 100}}}


class Person:
    """Runs specs on one device, and types into its shell what a result tells them to."""

    def __init__(self, bench, path, clock):
        self.fake, self._bench, self._path, self._clock = bench.fake, bench, path, clock

    def runs(self, spec, **options):
        """Return the last table's result. The run loosens no limit by itself."""
        self._clock.skip(2)
        self._path.write_text(spec)
        bench = Bench(self._bench.server, RunOptions(query_timeout=10, **options))
        monitored = bench.monitored
        monitored.follow_log()
        bench.open().wait_for_log()
        try:
            return [line_of(check, monitored) for check in load_spec(self._path).checks][-1]
        finally:
            monitored.close_log()

    def is_told(self, spec, *words):
        result = self.runs(spec)
        assert result.status is Status.SKIP, result.message
        assert all(word in result.message for word in words), result.message
        return result.message

    def passes(self, spec, **options):
        result = self.runs(spec, **options)
        assert result.status is Status.PASS, result.message

    def types(self, message):
        """Run each command that the message quotes."""
        commands = re.findall("`(.*?)`", message)
        assert commands
        for command in commands:
            if command == "adb root":
                assert self.fake.debuggable
                self.fake.restart_adbd(root=True)
            else:
                # The host's shell takes one layer of quotes off.
                words, stream = shlex.split(command.removeprefix("adb shell ")), ShellStream()
                self._bench.probe().session.transport.shell(" ".join(words), stream, 10)
                assert (stream.status, stream.stderr) == (0, b"")


@pytest.fixture
def person(serve, tmp_path, clock):
    return lambda profile: Person(serve(profile), tmp_path / "verify.toml", clock)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("android", "user"), [("12", False), ("14 QPR1", False), ("14 QPR2", True), ("17", False), ("17", True)]
)
def test_lifting_the_audit_limit(person, android, user):
    me = person(limited(android, user=user))
    with_bursts(me.fake)
    told = me.is_told(BURST + DENIALS, 'since = "step"')
    me.passes(BURST + ABSENT + "within = 2\n" + STEP + DENIALS + 'since = "step"\n')
    if "reboot, and at once" in told:
        me.fake.reboot()
        me.types(told)
    else:
        me.types(told)
        me.fake.reboot()
    me.passes(BURST + DENIALS)


def test_a_user_build_that_has_no_way_to_lift_it_is_told_none(person):
    me = person(limited("14 QPR1", user=True))
    burst(me.fake)
    assert "`" not in me.is_told(DENIALS, 'since = "run" or --since=now', "userdebug build")
    me.passes(DENIALS + 'since = "run"\n')
    me.passes(DENIALS, since="now")


def test_a_burst_just_before_the_window(person):
    me = person(limited(user=True))
    with_bursts(me.fake)
    assert 'since = "' not in me.is_told(BURST + STEP + DENIALS + 'since = "step"\n', "let a second pass")
    me.passes(BURST + ABSENT + "within = 2\n" + STEP + DENIALS + 'since = "step"\n')


def test_a_full_audit_queue_is_not_blamed_on_the_limit(person):
    me = person(limited())
    texts = ("audit_lost=1 audit_rate_limit=0 audit_backlog_limit=64", "backlog limit exceeded")
    me.fake.log(*(line(text, buffer="kernel", tag="audit") for text in texts))
    assert "`" not in me.is_told(DENIALS, 'since = "run"', "larger audit_backlog_limit")
    me.passes(DENIALS + 'since = "run"\n')


@pytest.mark.parametrize("user", [True, False])
def test_a_flood_with_no_limit_takes_the_kernels_log(person, user):
    lifted = {"properties": {"persist.logd.audit.rate": "0"}}
    me = person(limited(user=True, **lifted) if user else {"extends": "stock-cuttlefish", **lifted})
    with_bursts(me.fake, 100)
    if user:
        me.is_told(BURST + DENIALS, 'since = "step"', "as userdebug does, and reboot in the suite")
        me.passes(BURST + ABSENT + "within = 2\n" + STEP + DENIALS + 'since = "step"\n')
    else:
        me.passes(REBOOT + BURST + DENIALS)


def test_a_log_that_wrapped_before_the_run(person):
    me = person(limited())
    me.fake.log(flood())
    me.is_told(ABSENT, 'since = "run" or --since=now', "reboot in the suite", "allow_gaps = true")
    me.passes(ABSENT + 'since = "run"\n')
    me.passes(ABSENT, since="now")
    me.passes(ABSENT + "allow_gaps = true\n")
    me.passes(REBOOT + ABSENT)


@pytest.mark.parametrize(("buffer", "table"), [("main", ABSENT), ("events", ANRS)])
def test_a_log_that_wraps_during_the_run(person, buffer, table):
    me = person(limited(faults=[flood_fault(buffer)]))
    told = me.is_told(FLOOD + table + 'since = "run"\n', "before the run")
    me.types(told)
    me.passes(FLOOD + table + 'since = "run"\n')


def test_a_log_that_wraps_after_the_suites_reboot(person):
    me = person(limited(faults=[flood_fault("events")]))
    told = me.is_told(REBOOT + FLOOD + ANRS, "after its reboot")
    me.passes(f'{REBOOT}[[do]]\nrun = "{told.split("`")[1]}"\n{FLOOD}{ANRS}')


def test_a_logd_that_restarts_is_not_helped_by_room(person):
    me = person(limited(faults=[{"command": "^echo flood", "kind": "restart-logd"}]))
    assert "-G" not in me.is_told(FLOOD + ABSENT, 'since = "step"')
    me.passes(FLOOD + STEP + ABSENT + 'since = "step"\n')


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("android", "hardware", "is_heeded"),
    [
        ("12L", "", True),
        ("13", "automotive", False),
        ("14", "automotive", True),
        ("16", "desktop", True),
        ("17", "", False),
    ],
)
def test_a_log_that_wraps_before_adbd_is_up(person, android, hardware, is_heeded):
    me = person(limited(android, properties={"ro.hardware.type": hardware}, **NOISY_BOOT))
    told = me.is_told(REBOOT + ABSENT, "while the device booted", 'since = "step"')
    me.passes(REBOOT + STEP + ABSENT + 'since = "step"\n')
    assert ("persist.logd.size" in told, "LogSize.h" in told) == (is_heeded, not is_heeded)
    if is_heeded:
        me.types(told)
        me.passes(REBOOT + ABSENT)


def test_a_kernel_log_that_has_lost_its_start(person):
    me, table = person(limited()), ABSENT + 'buffers = ["kernel"]\n'
    me.fake.log(line("binder: up", buffer="kernel"))
    me.is_told(table, "has lost its start", 'since = "run"')
    me.passes(table + 'since = "run"\n')


def test_a_writer_that_dropped_records(person):
    me = person(limited(reactions=[{"command": "^echo flood", "logs": [DROP]}]))
    assert 'since = "run"' not in me.is_told(FLOOD + ABSENT, 'since = "step"')
    me.passes(FLOOD + STEP + ABSENT + 'since = "step"\n')
    me.is_told(ABSENT, 'since = "run"')
    me.passes(ABSENT + 'since = "run"\n')


@pytest.mark.parametrize("name", ["log.tag.Camera", "persist.log.tag.Camera"])
def test_a_tag_that_the_build_holds_at_e(person, name):
    me = person({"properties": {name: "E"}})
    told = me.is_told(ABSENT, "'tag'", 'priority = "E"', 'since = "run"')
    me.passes(ABSENT + 'tag = "Sidebar"\n')
    me.passes(ABSENT + 'priority = "E"\n')
    me.types(told)
    me.passes(ABSENT + 'since = "run"\n')
    me.fake.reboot()
    assert (me.runs(ABSENT).status is Status.PASS) == ("reboot" in told)


@pytest.mark.parametrize("android", sampled(["12", "13", "14 QPR1", "14 QPR2", "15", "17"], "17"))
def test_a_stock_phone_after_two_days(person, android):
    me = person({"extends": "stock-phone", "android": android})
    tagged = ABSENT + 'tag = "Sidebar"\n'
    for table in (DENIALS, tagged):
        me.is_told(table, 'since = "run"', "reboot in the suite")
        me.passes(table + 'since = "run"\n')
    me.is_told(ABSENT, "unset each log.tag level that getprop lists")
    me.types("".join(f"""`setprop {name} '""'`""" for name in me.fake.properties if "log.tag." in name))
    me.passes(ABSENT + 'since = "run"\n')
    me.passes(REBOOT + DENIALS)


def test_only_the_keys_that_help_are_named(person):
    told = person({"properties": {"log.tag.Camera": "E", "log.tag.Modem": "S"}}).is_told(
        ABSENT, "1 other level"
    )
    assert "'tag'" in told
    assert "priority" not in told
    told = person({"properties": {"log.tag": "W"}}).is_told(ABSENT, 'priority = "W"')
    assert "'tag'" not in told


@pytest.mark.parametrize("user", [False, True])
def test_tombstones_that_the_shell_may_not_list(person, user):
    me = person(limited("13", user=user))
    assert ("adb root" in me.is_told("[[stability]]\n", "'sources' can leave out")) != user
    me.passes('[[stability]]\nsources = ["anr", "watchdog", "dropbox", "init"]\n')
    if not user:
        me.fake.restart_adbd(root=True)
        me.passes("[[stability]]\n")
