"""A run that acts and reads the log loosens its limits, and leaves them as they were."""

import os
import signal

import pytest

from adbgate.android.logs.audit import RATE_PROPERTY
from adbgate.model.record import Status
from adbgate.spec.kinds.denials import DenialsCheck
from support.fakes import BREAKAGES, opened_device
from support.log_limits import ABSENT, BURST, DENIALS, FLOOD, burst, flood_fault, limited, with_bursts
from support.log_records import flood
from support.runs import ADBGATE, finish, open_project, wait_until

ACT = '[[do]]\nrun = "true"\n'
SMALL, LARGE = 64 * 2**10, 192 * 2**10
PYTHON = """
def test_it(device):
    device.set_property("debug.burst", "1")
    assert not device.denials(domains=["sidebar_app"])
"""
ONLY_IF = 'only_if = { property = "ro.build.type", equals = "%s" }\n'


def limits(fake):
    return fake.audit.rate, fake.properties.get(RATE_PROPERTY, ""), set(fake.logd.sizes.values())


def loosened(bench, *, root=False):
    device = opened_device(bench)
    if root:
        device.root()
    bench.monitored.loosen_log_limits(lifts_audit=True)
    return device


def outcomes(bench):
    return [(one.action, one.outcome) for one in bench.record().changes if one.action.startswith("set_")]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.toml", BURST + ACT + FLOOD + DENIALS + ABSENT), ("test_a.py", PYTHON)],
    ids=["spec", "py"],
)
def test_a_run_that_acts_loses_nothing_and_replays(tmp_path, name, text):
    faults = [flood_fault("main")] if FLOOD in text else []
    with open_project(tmp_path, limited(user=True, faults=faults)) as project:
        fake = with_bursts(project.device)
        project.write({name: text})
        project.verify(name, "--record=run.rec").ends("PASS").shows(
            f'changed: set_property {RATE_PROPERTY} = "0", so that no denial is dropped: put back',
            'changed: set_log_size logd\'s main,system = "192K", so that no record is lost: put back',
        )
        assert limits(fake) == (5, "", {SMALL})
        project.verify(name, "--replay=run.rec", env={"ANDROID_SERIAL": None}).ends("PASS")


@pytest.mark.parametrize(
    ("spec", "changed"),
    [
        (DENIALS + ABSENT, []),
        (ACT + BURST, ["run"]),
        (ACT + ABSENT, ["set_log_size", "run"]),
        (ACT + ONLY_IF % "eng" + DENIALS, []),
        (ACT + ONLY_IF % "userdebug" + DENIALS, ["set_property", "set_log_size", "run"]),
    ],
)
def test_only_what_the_suite_needs_is_changed(project, spec, changed):
    project.write({"a.toml": spec})
    run = project.verify("a.toml").ends("PASS")
    assert [line.split()[1] for line in run.lines if line.startswith("changed:")] == changed


def test_a_python_test_that_only_looks_changes_nothing(project):
    project.write({"test_a.py": PYTHON.replace('set_property("debug.burst", "1")', "mark()")})
    assert "changed:" not in project.verify("test_a.py").ends("PASS").stdout


def test_workers_put_them_back_and_the_gate_takes_the_report(tmp_path):
    with open_project(tmp_path, limited(user=True)) as project:
        fake = with_bursts(project.device)
        project.write({"test_a.py": PYTHON})
        project.pytest("-pxdist.plugin", "-n1", "test_a.py").ends("PASS").shows("changed: set_log_size")
        assert limits(fake) == (5, "", {SMALL})
        project.run(*ADBGATE, "gate", "reports/latest", "--suite=test_a.py").ends("PASS")


def test_the_buffers_shrink_only_after_the_closing_look_and_the_attachments(project):
    project.write({"a.toml": ACT + '[[log]]\nmatches = "never logged"\n'})
    project.verify("a.toml").ends("FAIL")
    assert project.device.commands[-2:] == ["logcat -b main,system -G 256K", "logcat -g -b main,system"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_they_go_back_after_an_interrupt_or_a_kill(tmp_path, how):
    with open_project(tmp_path, limited(faults=[{"command": "^echo hang", "kind": "hang"}])) as project:
        fake = project.device
        project.write({"a.toml": '[[do]]\nrun = "echo hang"\n' + DENIALS})
        process = project.start(*ADBGATE, "verify", "a.toml")
        wait_until(lambda: "echo hang" in fake.commands)
        assert limits(fake) == (0, "0", {SMALL, LARGE})
        os.killpg(process.pid, how)
        finish(process)
        if how == signal.SIGKILL:
            project.verify().ends("PASS").shows(
                "changed: set_log_size logd's main,system, which an earlier run left: put"
            )
        assert limits(fake) == (5, "", {SMALL})


@pytest.mark.parametrize(("android", "stored"), [("13", ""), ("17", "0")])
def test_a_reboot_and_a_restart_undo_nothing_for_long(serve, clock, android, stored):
    bench = serve(limited(android))
    device, fake = loosened(bench, root=True), bench.fake
    device.reboot()
    assert limits(fake) == (0, stored, {SMALL, LARGE})
    with device.expect_restart():
        fake.restart_system_server()
        fake.properties["sys.boot_completed"] = "1"
    assert fake.audit.rate == 0
    device.unroot()
    bench.monitored.close()
    assert (limits(fake), fake.root) == ((5, "", {SMALL}), False)
    assert {outcome for _, outcome in outcomes(bench)} == {"put back"}


def test_with_no_property_the_limit_waits_for_the_suite_to_take_root(serve):
    bench = serve(limited("14 QPR1"))
    device = loosened(bench)
    assert (bench.fake.audit.rate, bench.fake.steps, bench.fake.audit.shell_denials) == (5, [], [])
    device.root()
    assert bench.fake.audit.rate == 0


def test_a_limit_that_root_lifted_is_reported_until_it_is_back(serve, project):
    bench = serve(limited("13"))
    loosened(bench, root=True).unroot()
    bench.monitored.log_limits.restorer._journal.release()
    env = {"ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{bench.server.port}"}
    project.verify(env=env).ends("INCOMPLETE").shows("SKIP  audit_rate_limit was not put back")
    assert project.run(*ADBGATE, "restore", env=env).status == 0
    assert limits(bench.fake) == (5, "", {SMALL})


def test_a_burst_from_before_the_lift_stays_a_doubt(serve):
    bench = serve(limited(user=True))
    burst(bench.fake)
    loosened(bench)
    assert "at the kernel's limit" in bench.check(DenialsCheck, domains=["sidebar_app"]).message


def test_a_burst_after_the_lift_is_none(serve):
    bench = serve(limited(user=True))
    loosened(bench)
    burst(bench.fake, 7)
    assert bench.check(DenialsCheck, domains=["sidebar_app"]).status is Status.PASS


def test_a_buffer_that_shrinking_could_cost_a_later_run_is_left_alone(serve):
    bench = serve(limited())
    bench.fake.log(*map(flood, ("events", "radio", "crash", "kernel")))
    bench.fake.logd.resize(["system"], 1536 * 2**10)
    loosened(bench)
    assert {name for name, size in bench.fake.logd.sizes.items() if size == LARGE} == {"main", "events"}
    without_statistics = serve(limited("14 QPR1"))
    loosened(without_statistics)
    assert outcomes(without_statistics) == []


def test_what_the_suite_sets_itself_stays(serve):
    bench = serve(limited())
    device = loosened(bench)
    device.set_property(RATE_PROPERTY, "0", keep=True)
    device.shell("logcat -b main -G 16M")
    bench.monitored.close()
    assert limits(bench.fake) == (0, "0", {SMALL, 16 * 2**20})


@pytest.mark.exhaustive
@pytest.mark.parametrize("how", BREAKAGES)
@pytest.mark.parametrize(
    ("android", "query"),
    [
        ("17", "^setprop .* 0"),
        ("17", " -G 192"),
        ("17", "^logcat -[Sg] -b main,system"),
        ("13", "^auditctl -r 0"),
    ],
)
def test_a_limit_that_cannot_be_changed_fails_nothing_and_hides_nothing(serve, android, query, how):
    bench = serve(limited(android, user=android == "17"))
    bench.break_query(query, how)
    loosened(bench, root=android == "13")
    burst(bench.fake)
    is_limited = bench.fake.audit.rate == 5
    assert bench.check(DenialsCheck, domains=["sidebar_app"]).status is (
        Status.SKIP if is_limited else Status.PASS
    )
    bench.monitored.close()
    assert (bench.run_faults(), limits(bench.fake)) == ([], (5, "", {SMALL}))


def test_a_limit_that_does_not_go_back_fails_the_run(serve):
    bench = serve(limited())
    loosened(bench)
    bench.break_query(" -G 64K", "error")
    bench.monitored.close()
    assert [(one.status, one.subject) for one in bench.run_faults()] == [(Status.FAIL, "logd's main,system")]
