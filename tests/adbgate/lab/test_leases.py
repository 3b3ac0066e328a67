"""Whole runs that meet on one fake, which they take for a real device."""

import os
import re
import signal
from contextlib import ExitStack

import pytest

from adbgate.adb.address import Server, Target
from adbgate.lab import tickets
from adbgate.lab.leases import Lease
from adbgate.model.errors import NoLease
from adbgate_fake import Fault
from support.runs import ADBGATE, PYTEST, VERIFY, finish, open_project, wait_until

HOLDS = """
    import os, time
    from pathlib import Path

    def test_it(device):
        with open("order", "a") as order:
            order.write(os.environ.get("NAME", "holder") + " ")
        if "FORK" in os.environ and not os.fork():
            time.sleep(60)
        Path("holding").touch()
        while not Path("go").exists():
            time.sleep(0.01)
        assert device.getprop("sys.boot_completed") == "1"
"""
NESTS = """
    import os, subprocess, sys

    def test_it(device):
        cleared = {name: text for name, text in os.environ.items() if name != "ADBGATE_LEASES"}
        for env in (os.environ, cleared) if sys.platform == "linux" else (os.environ,):
            words = ["verify", "acts.toml", "--lease-wait=0", "--report-dir=inner"]
            subprocess.run([sys.executable, "-m", "adbgate_cli", *words], env=env, check=True)
        assert device.getprop("sys.boot_completed") == "1"
"""
LOOKS = '[[property]]\nname = "sys.boot_completed"\nequals = "1"\n'
ACTS = '[[command]]\nrun = "echo hi"\nstdout_matches = "hi"\n'
NOW = "--lease-wait=0"
XDIST = ("-pxdist.plugin", "-n1")


@pytest.fixture
def locks(tmp_path, monkeypatch):
    monkeypatch.setenv("ADBGATE_LOCK_DIR", str(tmp_path / "locks"))
    return tmp_path / "locks"


@pytest.fixture
def lab(tmp_path, locks):
    profiles = {"serial": "A"}, {"serial": "B"}, {"serial": "down", "extends": "offline"}
    with open_project(tmp_path, *profiles) as project:
        project.write(
            {"test_holds.py": HOLDS, "test_nests.py": NESTS, "looks.toml": LOOKS, "acts.toml": ACTS}
        )
        yield project


def hold(lab, *args, command=PYTEST, env=None):
    holder = lab.start(*command, "test_holds.py", "--report-dir=holder", *args, env=env)
    wait_until((lab.path / "holding").exists)
    return holder


def queue(lab, *command, env=None):
    """Starts a run, and gives it once it says that it waits."""
    waiter = lab.start(*command, env=env)
    said = waiter.stderr.readline()
    assert re.match(r"adbgate: waiting up to \d+ s for a lease: .* since 20", said), said
    return waiter


def go(lab):
    (lab.path / "go").touch()


@pytest.mark.parametrize(
    "command",
    [VERIFY, (*PYTEST, "looks.toml"), (*PYTEST, "test_holds.py"), (*PYTEST, "test_holds.py", *XDIST)],
)
def test_a_run_with_no_lease_names_the_holder_and_asks_nothing(lab, command):
    holder = hold(lab, "--serial=A")
    run = lab.run(*command, "--serial=B,A", NOW).ends("INCOMPLETE")
    [line] = run.checks
    assert re.match(
        rf"SKIP  lease not granted: A is held by .* act \(user .*, process {holder.pid}\) since", line
    )
    assert lab.reported() == "INCOMPLETE"
    assert not lab.server.devices[1].commands
    assert "device's clock" not in run.stdout
    assert lab.run(*ADBGATE, "summary", "reports/latest").status != 2


@pytest.mark.parametrize("workers", [(), XDIST])
def test_a_run_that_is_known_only_from_its_tests_leases_too(lab, workers):
    hold(lab, *workers)
    lab.verify(NOW).ends("INCOMPLETE").shows("SKIP  lease")
    waiter = queue(lab, *PYTEST, "test_holds.py", *workers)
    os.killpg(waiter.pid, signal.SIGINT)
    finish(waiter).ends("INCOMPLETE")
    waiter = queue(lab, *PYTEST, "test_holds.py", *workers)
    go(lab)
    finish(waiter).ends("PASS")


def test_lookers_share_and_whatever_may_act_does_not(lab):
    lab.device.add_fault(Fault(command="^service list", kind="hang", times=1))
    lab.start(*VERIFY, "--report-dir=holder")
    wait_until(lambda: "service check sidebar" in lab.device.commands)
    lab.verify(NOW).ends("PASS")
    lab.pytest("looks.toml", NOW).ends("PASS")
    for suite in ("acts.toml", "test_holds.py"):
        lab.verify(suite, NOW).ends("INCOMPLETE").shows(
            "SKIP  lease not granted: A is held by a run that only"
        )
    queue(lab, *VERIFY, "acts.toml", "--report-dir=waiter")
    lab.verify(NOW).ends("INCOMPLETE").shows("SKIP  lease not granted: A goes first to a run that may act")


def test_waiters_are_served_in_turn_and_a_killed_one_is_left_out(lab, locks):
    holder = hold(lab, "--serial=A,B", env={"NAME": "first"})
    waiters = {
        name: queue(lab, *PYTEST, "test_holds.py", f"--serial={serials}", env={"NAME": name})
        for name, serials in {"second": "B,A", "killed": "A", "third": "A"}.items()
    }
    waiters.pop("killed").kill()
    go(lab)
    for process in (holder, *waiters.values()):
        finish(process).ends("PASS")
    assert (lab.path / "order").read_text().split() == ["first", "first", "second", "second", "third"]
    assert not list(locks.glob("*.ticket"))


@pytest.mark.parametrize("command", [PYTEST, VERIFY])
def test_a_killed_holder_frees_the_device_though_its_forked_child_lives(lab, command):
    holder = hold(lab, command=command, env={"FORK": "1"})
    waiter = queue(lab, *VERIFY, "--lease-wait=30")
    holder.kill()
    finish(waiter).ends("PASS")


@pytest.mark.parametrize("command", [VERIFY, (*PYTEST, "looks.toml")])
def test_ctrl_c_in_the_queue_ends_the_run_with_its_reports(lab, locks, command):
    hold(lab)
    waiter = queue(lab, *command)
    os.killpg(waiter.pid, signal.SIGINT)
    finish(waiter).ends("INCOMPLETE").shows("SKIP  run did not finish: interrupted")
    assert lab.reported() == "INCOMPLETE"
    assert len(list(locks.glob("*.ticket"))) == 1


@pytest.mark.parametrize("command", [VERIFY, (*PYTEST, "looks.toml", *XDIST)])
def test_a_pool_passes_over_what_is_busy_offline_or_absent(lab, command):
    hold(lab)
    run = lab.run(*command, "--pool=gone,down,A,B", NOW).ends("PASS")
    assert [device["name"] for device in lab.evidence()["devices"]] == ["B"]
    assert run.stderr.splitlines() == [
        "adbgate: passed over gone: it is not attached",
        "adbgate: passed over down: its state is offline",
        "adbgate: took B from the pool",
    ]


def test_a_pool_waits_for_healthy_devices_and_takes_others_only_when_too_few_are_left(lab):
    hold(lab)
    waiter = queue(lab, *VERIFY, "--pool=down,B,A", "--take=2")
    go(lab)
    finish(waiter).ends("PASS")
    assert [device["name"] for device in lab.evidence()["devices"]] == ["B", "A"]
    assert "its state is offline" in lab.verify("--pool=down,B", "--take=2").ends("FAIL").stdout


# A worker that the fork server starts is no descendant of the run.
@pytest.mark.exhaustive
@pytest.mark.parametrize("workers", [(), pytest.param(XDIST, marks=pytest.mark.cold)])
def test_a_test_may_start_a_run_on_its_own_device(lab, workers):
    lab.verify("test_nests.py", *workers).ends("PASS")


@pytest.mark.parametrize("command", [VERIFY, PYTEST, (*PYTEST, *XDIST)])
def test_the_lease_lasts_until_the_attachments_are_collected(lab, command):
    lab.device.add_fault(Fault(command="bugreportz", kind="hang"))
    lab.start(*command, "acts.toml", "--bugreport=always", "--report-dir=holder")
    wait_until(lambda: any("bugreportz" in asked for asked in lab.device.commands))
    lab.verify(NOW).ends("INCOMPLETE").shows("SKIP  lease not granted: A is held by")


def test_what_asks_no_real_device_does_not_queue(lab):
    lab.verify("--record=answers.json").ends("PASS")
    hold(lab)
    lab.verify("--replay=answers.json", NOW).ends("PASS")
    assert "<Function test_it>" in lab.pytest("test_holds.py", "--collect-only", NOW).stdout
    lab.verify("--waivers=none.toml", "test_holds.py").refused("none.toml")


def test_a_folder_that_cannot_be_used_stops_only_a_run_that_may_act(lab, locks):
    locks.write_text("")
    assert "looking without a lease" in lab.verify("--pool=down,A").ends("PASS").stderr
    assert "set ADBGATE_LOCK_DIR" in lab.verify("acts.toml").ends("INCOMPLETE").checks[0]
    lab.verify("acts.toml", "--fake-device=healthy").ends("PASS")


TARGET = Target("A", "A", Server("never.invalid", 1))


def test_a_suspended_waiter_is_passed_once_its_wait_is_over(locks):
    with ExitStack() as held:
        Lease([TARGET], "act").acquire(0, held)
        [first] = tickets.live_tickets(locks)
    file = tickets.TicketFile(locks, "late")
    file.write(tickets.Ticket("late", "act", 1, wanted=first.held, gives_up_at=float("inf")))
    with ExitStack() as held:
        held.callback(file.remove)
        with pytest.raises(NoLease, match="goes first to"):
            Lease([TARGET], "act").acquire(0, held)
        file.write(tickets.Ticket("late", "act", 1, wanted=first.held, gives_up_at=0))
        assert Lease([TARGET], "act").acquire(0, held) == [TARGET]


def test_any_user_may_make_and_read_tickets_whatever_the_umask(locks):
    with ExitStack() as held:
        held.callback(os.umask, os.umask(0o077))
        Lease([TARGET], "act").acquire(0, held)
        assert [path.stat().st_mode & 0o777 for path in (locks, *locks.iterdir())] == [0o777, 0o644]
    assert "ADBGATE_LEASES" not in os.environ
