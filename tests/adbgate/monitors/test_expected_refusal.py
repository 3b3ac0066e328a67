from contextlib import suppress

import pytest

from adbgate import ActionFailed
from adbgate.model.finding import passed
from adbgate.model.record import CheckResult, Status
from adbgate.session.check_run import CHECK_ERRORS, Check, CheckRun, finding_of
from support.apks import write_apk
from support.fakes import BREAKAGES, opened_device
from support.runs import sampled

APP, LOCKED = "com.android.sidebar", "/vendor/etc/keys"
DENIAL = "java.lang.SecurityException: Permission denial\n\tat a.B.c(B.java:1)\n"
PHONE = {
    "adb_root": "refused",
    "files": {
        LOCKED: {"content": "a", "denied": "read"},
        "/data/system": {"directory": True, "denied": "stat"},
    },
    "packages": {APP: {"persistent": True}},
    "activities": {f"{APP}/.Inner": {"launch": "not_exported"}},
    "binder_replies": {
        "sidebar:7": {"exception": -1, "message": "needs PANEL"},
        "sidebar:8": {"exception": -4},
        "sidebar:9": {"exception": -3, "message": "too wide"},
    },
    "flags": {"acme.cards": {}, "acme.fixed": {"read_only": True}},
    "properties": {"init.svc.sidebard": "running"},
    "services": {"app_function": "", "hidden": ""},
    "app_functions": {
        f"{APP}/a.B#c": {"error": "the caller is not allowed"},
        f"{APP}/a.B#d": {"error": "oops"},
    },
    "commands": [
        {"run": "input keyevent KEYCODE_HOME", "stderr": DENIAL, "status": 255},
        {"run": "dumpsys sidebar", "stdout": "Permission Denial: can't dump\n"},
        {"run": "dumpsys window", "stdout": "Last errors:\nPermission Denial: can't dump\n"},
        {"run": "content query", "stderr": DENIAL},
    ],
}


@pytest.fixture
def bench(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_apk(tmp_path / "a.apk", APP)
    return serve(PHONE)


@pytest.fixture
def device(bench):
    return opened_device(bench)


def result_of(device, test) -> CheckResult:
    events = []
    run = CheckRun(Check("check", "check"), [device.probe], events.append)
    try:
        test()
        run.conclude(passed(""))
    except CHECK_ERRORS as error:
        run.report(finding_of(error))
    device.monitored.restorer.put_back()
    run.finish()
    return [event for event in events if isinstance(event, CheckResult)][-1]


def in_a_block(device, step, matches=None) -> CheckResult:
    def test():
        with device.expect_refusal(matches):
            step(device)

    return result_of(device, test)


REFUSED = {
    "root": (lambda d: d.root(), "production builds"),
    "remount": (lambda d: d.remount(), "Not running as root"),
    "property": (lambda d: d.set_property("persist.a", "1"), "Failed to set"),
    "fixed property": (lambda d: d.set_property("ro.build.type", "eng"), "ro.build.type"),
    "dump": (lambda d: d.shell("dumpsys sidebar"), "Permission Denial"),
    "provider": (lambda d: d.shell("content query"), "SecurityException"),
    "flag": (lambda d: d.set_flag("acme.cards", False), "must be root"),
    "fixed flag": (lambda d: d.set_flag("acme.fixed", False), "read-only"),
    "push": (lambda d: d.push("a.apk", "/system/a.apk"), "Read-only file system"),
    "pull": (lambda d: d.pull(LOCKED, "keys"), "Permission denied"),
    "hidden pull": (lambda d: d.pull("/data/system/a.xml", "a.xml"), "Permission denied"),
    "install": (lambda d: d.install("a.apk"), "not updateable"),
    "uninstall": (lambda d: d.uninstall(APP), "DELETE_FAILED"),
    "stop": (lambda d: d.stop_service("sidebard"), "Must be root"),
    "press": (lambda d: d.press("HOME"), "SecurityException"),
    "launch": (lambda d: d.activity(f"{APP}/.Inner"), "Permission Denial"),
    "call": (lambda d: d.binder_call("sidebar", 7), "needs PANEL"),
    "bad call": (lambda d: d.binder_call("sidebar", 9), "illegal_argument: too wide"),
    "function": (lambda d: d.app_function(APP, "a.B#c").execute({}), "not allowed"),
    "shell": (lambda d: d.shell(f"cat {LOCKED}"), "Permission denied"),
    "poll": (lambda d: d.wait_until(lambda: d.shell(f"cat {LOCKED}").stdout, 1), "Permission denied"),
}


@pytest.mark.parametrize("name", sampled(REFUSED, "root", "fixed property", "dump", "push", "shell"))
def test_a_refusal_passes_with_its_reason_and_ends_the_block(bench, device, name):
    step, reason = REFUSED[name]
    result = in_a_block(device, lambda d: (step(d), pytest.fail("the block went on")), reason)
    assert (result.status, reason in result.message, "was refused" in result.message) == (
        Status.PASS,
        True,
        True,
    )
    record = bench.record()
    assert {change.outcome for change in record.changes} <= {"refused"}
    assert not record.has_remounted
    assert not any(command.fails_the_run for command in record.commands)
    assert "has no match" in in_a_block(device, step, "bananas").message


@pytest.mark.exhaustive
@pytest.mark.parametrize("status", [0, 255])
@pytest.mark.parametrize("call", ["set_setting", "set_device_config"])
def test_the_settings_provider_refuses_with_any_status(bench, device, call, status):
    bench.add_fault(kind="error", command=" put ", stderr=DENIAL, status=status)
    assert in_a_block(device, lambda d: getattr(d, call)("global", "a", "1")).status is Status.PASS


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (lambda d: None, "the block asked this device nothing"),
        (lambda d: d.shell("echo a"), "`echo a`, exited 0"),
        (lambda d: d.shell("echo a", exit_codes=(1,)), "query failed: exit status 0"),
        (lambda d: d.shell(f"cat {LOCKED}", exit_codes=None), "which its exit_codes accept"),
        (lambda d: d.shell("cat /nope"), "that is no refusal, as what it names is not there"),
        (lambda d: d.set_property("debug.a", "1"), 'set_property debug.a = "1", which was unset was done'),
        (lambda d: d.shell("dumpsys window"), "nothing was refused"),
        (lambda d: d.pull("/nope", "a"), "no such file"),
        (lambda d: d.push("a.apk", "/vendor/etc"), "it is a folder"),
        (lambda d: d.uninstall("org.nope"), "it is not installed"),
        (lambda d: d.set_flag("acme.nope", True), "no such flag"),
        (lambda d: d.activity(f"{APP}/.Nope"), "did not launch"),
        (lambda d: d.binder_call("nope", 7), "nothing was refused"),
        (lambda d: d.binder_call("sidebar", 8), "nothing was refused"),
        (lambda d: d.binder_call("sidebar", 9), "gave the error illegal_argument"),
        (lambda d: d.binder_call("sidebar", 99), "nothing was refused"),
        (lambda d: d.app_function(APP, "a.B#d").execute({}), "nothing was refused"),
        (lambda d: (d.binder_call("sidebar", 8), d.root()), "the result was dropped"),
    ],
)
def test_anything_else_fails_and_says_what_happened(device, step, said):
    result = in_a_block(device, step)
    assert (result.status, said in result.message) == (Status.FAIL, True), result.message


@pytest.mark.parametrize("how", BREAKAGES)
def test_a_query_that_breaks_is_no_refusal(bench, device, how):
    bench.break_query("^getprop persist.a", how)
    result = in_a_block(device, lambda d: d.set_property("persist.a", "1"))
    assert (result.status, result.cause) == (Status.FAIL, BREAKAGES[how])


def test_a_reason_in_a_tools_own_words_needs_the_pattern(bench, device):
    bench.add_fault(kind="error", command="^fusectl", stderr="fusectl: not today\n")
    assert in_a_block(device, lambda d: d.shell("fusectl blow"), "not today").status is Status.PASS
    for matches in None, ".*", "fusectl":
        assert in_a_block(device, lambda d: d.shell("fusectl blow"), matches).status is Status.FAIL


def test_a_property_that_could_be_set_for_good_still_needs_keep(device):
    with pytest.raises(ValueError, match="set keep"), device.expect_refusal():
        device.set_property("ro.unset", "1")


def test_a_write_that_is_ignored_in_silence_is_no_refusal(bench, device):
    bench.add_fault(kind="error", command="^setprop", stderr="", status=0)
    assert "reads back unset" in in_a_block(device, lambda d: d.set_property("debug.a", "1")).message


def test_what_the_shell_may_not_see_stays_a_skip(device):
    result = in_a_block(device, lambda d: d.file(LOCKED).text)
    assert (result.status, "a SKIP is no refusal" in result.notes[0]) == (Status.SKIP, True)


def test_a_step_that_adbgate_adds_is_not_the_action(bench, device, monkeypatch):
    monkeypatch.setattr(device.probe.session.transport, "push", lambda *_: "open failed: Permission denied")
    assert in_a_block(device, lambda d: d.install("a.apk")).status is Status.FAIL


@pytest.mark.parametrize(
    ("step", "matches"),
    [
        (lambda d: d.root(), "userdebug"),
        (lambda d: d.root(), "was refused"),
        (lambda d: d.shell(f"cat {LOCKED}"), "exit status"),
    ],
)
def test_the_pattern_is_not_tried_on_our_words(device, step, matches):
    assert in_a_block(device, step, matches).status is Status.FAIL


def test_a_value_that_was_half_set_goes_back(bench, device):
    bench.add_fault(kind="error", command="^setprop debug.a 1", stderr="Permission denied")
    bench.transport.before_send = lambda line: (
        "debug.a 1" in line and bench.fake.properties.set("debug.a", "x")
    )
    assert in_a_block(device, lambda d: d.set_property("debug.a", "1")).status is Status.PASS
    assert not bench.fake.properties.get("debug.a")


def test_each_block_takes_one_refusal_of_its_own(device):
    def twice():
        with device.expect_refusal("denied"):
            with device.expect_refusal("production"):
                device.root()
            device.shell(f"cat {LOCKED}")

    def once():
        with device.expect_refusal(), device.expect_refusal():
            device.root()

    def after():
        with device.expect_refusal():
            device.root()
        with suppress(ActionFailed):
            device.root()

    def caught():
        with device.expect_refusal(), suppress(ActionFailed):
            device.root()

    def left_by_an_assert():
        with suppress(AssertionError), device.expect_refusal():
            assert device.getprop("a")

    def around_a_crash():
        with device.expect_refusal(), device.expect_crash(APP):
            device.root()

    assert result_of(device, twice).status is Status.PASS
    for test in once, after, caught, left_by_an_assert, around_a_crash, device.expect_refusal:
        assert result_of(device, test).status is Status.FAIL, test


@pytest.mark.exhaustive
def test_a_refusal_may_be_what_causes_an_expected_crash(bench, device):
    bench.add_fault(kind="crash", command=f"^cat {LOCKED}")

    def test():
        with device.expect_crash(APP), device.expect_refusal():
            device.shell(f"cat {LOCKED}")

    result = result_of(device, test)
    assert result.status is Status.PASS, result.message


@pytest.mark.parametrize("matches", ["(", ["a"], 5])
def test_a_bad_pattern_is_refused_at_once(device, matches):
    with pytest.raises(ValueError, match=r"regular expression|one string"):
        device.expect_refusal(matches)
