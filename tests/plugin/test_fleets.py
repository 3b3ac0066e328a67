"""Several devices in one run, in one process and under pytest-xdist."""

import json
import os
import pty
import socket
import subprocess
import sys

import pytest

from adbgate_fake import FakeServer, profile_from
from support.runs import ADBGATE, VERIFY, finish, open_project, wait_until

XDIST = ("-pxdist", "-n2")
SUITE = {
    "s/verify.toml": '[[service]]\nname = "sidebar"\n[[command]]\nrun = "true"\n',
    "s/test_a.py": """
        import os, pytest

        @pytest.fixture(scope="session")
        def serial(device):
            return device.serial

        @pytest.mark.parametrize("word", ["x", "@1"])
        def test_echo(device, serial, word):
            assert serial == device.serial
            device.shell(["echo", os.environ.get("PYTEST_XDIST_WORKER", "main")])

        def test_without_a_device():
            assert os.getpid()
    """,
}
BROKEN = {"services": {"sidebar": False}}


def results(project):
    evidence = project.evidence()
    return evidence["suite"], [(c["device"], c["id"], c["status"]) for c in evidence["checks"]]


def test_workers_give_the_same_record_and_keep_each_device_on_one(tmp_path):
    with open_project(tmp_path, {}, BROKEN, {"state": "offline"}, {}) as project:
        project.write(SUITE)
        run = project.verify("s", project.all_serials).ends("FAIL").shows("SUMMARY PASS=23 FAIL=2 SKIP=8")
        run.shows("FAIL  service sidebar not registered [fake-1]", "PASS  test_a.py::test_echo[@1] [fake-3]")
        plain = results(project)
        project.verify("s", project.all_serials, *XDIST).ends("FAIL")
        assert results(project) == plain
        workers = [{c for c in device.commands if "echo gw" in c} for device in project.server.devices]
        assert [len(names) for names in workers] == [1, 1, 0, 1]


def test_workers_follow_a_run_that_is_a_verification_only_by_its_fixture(project):
    project.write({"test_a.py": SUITE["s/test_a.py"]})
    project.pytest(*XDIST).ends("PASS").shows("SUMMARY PASS=6 ")
    assert len({command for command in project.device.commands if "echo gw" in command}) == 1
    assert len([path for path in (project.path / "reports").iterdir() if not path.is_symlink()]) == 1


def test_a_test_in_a_worker_can_read_the_command_s_options(project):
    text = (
        "def test_a(device, pytestconfig):\n    assert pytestconfig.getoption('--serial') == [device.serial]"
    )
    project.write({"test_a.py": text + "\n    device.shell('true')"})
    project.verify("test_a.py", project.all_serials, *XDIST).ends("PASS")


def test_workers_share_the_controllers_fake(project):
    project.verify("--demo", *XDIST).ends("PASS").shows("SUMMARY PASS=5 ")


@pytest.mark.exhaustive
def test_a_worker_behind_a_socket_gateway_gets_its_targets_from_the_controller(tmp_path):
    serve = "import sys, socket, execnet.script.socketserver as s, execnet.gateway_base as g; "
    serve += "s.execmodel = g.get_execmodel('main_thread_only'); "
    serve += "s.startserver(socket.socket(fileno=int(sys.argv[1])))"
    with socket.create_server(("127.0.0.1", 0)) as listener, open_project(tmp_path, {}, {}) as project:
        command = [sys.executable, "-c", serve, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()], cwd=tmp_path) as gateway:
            try:
                workers = ["--tx=popen", f"--tx=socket=127.0.0.1:{listener.getsockname()[1]}", "--dist=load"]
                environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": None}
                run = project.verify(project.all_serials, *workers, env=environment)
            finally:
                gateway.kill()
    run.ends("PASS").shows("SUMMARY PASS=10 ")


def test_other_devices_are_asked_while_one_hangs_but_no_check_runs_ahead(tmp_path):
    with open_project(tmp_path, {"faults": [{"command": "boot_id", "kind": "hang"}]}, {}) as project:
        project.write({"v.toml": '[[service]]\nname = "sidebar"\n[[command]]\nrun = "true"'})
        process = project.start(*VERIFY, "v.toml", project.all_serials)
        wait_until(lambda: "service call manager 16" in project.server.devices[1].commands)
        assert (len(project.device.commands), "true" in project.server.devices[1].commands) == (1, False)
        project.device.state = "offline"
        finish(process).ends("FAIL").shows("PASS  command `true` exited 0 [fake-1]")


def test_a_device_counts_once_under_two_spellings_and_another_server_is_reached(tmp_path):
    with open_project(tmp_path) as project, FakeServer([profile_from({})]) as other:
        ours = f"fake-0,{project.second_name()},fake-0@localhost:{project.server.port}"
        serials = f"--serial={ours},fake-0@127.0.0.1:{other.port}"
        project.verify(serials).ends("PASS").shows("SUMMARY PASS=10 ")
        assert [len(device["aliases"]) for device in project.evidence()["devices"]] == [1, 0]
        assert "service check sidebar" in other.devices[0].commands


def test_a_stopped_cuttlefish_instance_is_a_missing_device(tmp_path):
    running = {"instance_name": "1", "status": "Running", "adb_serial": "127.0.0.1:6520", "adb_port": 6520}
    stopped = {"instance_name": "2", "status": "Stopped", "instance_dir": "/x/instances/cvd-2"}
    fleet = json.dumps({"groups": [{"group_name": "g", "instances": [running, stopped]}]})
    with open_project(tmp_path, {"serial": "0.0.0.0:6520"}, {"serial": "127.0.0.1:6521"}) as project:
        project.write({"bin/cvd": f"#!/bin/sh\necho '{fleet}'\n"})
        (tmp_path / "bin/cvd").chmod(0o755)
        env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        run = project.verify("--cvd-group=g", env=env).ends("FAIL").shows("SUMMARY PASS=5 FAIL=1 SKIP=5")
        run.shows("FAIL  device g/2 unreachable: cvd says that it is Stopped")
        assert project.server.devices[1].commands == []
        project.verify("--cvd-group=h", env=env).refused("no Cuttlefish group is named 'h'; there are: g")


@pytest.mark.parametrize(
    ("serials", "words"),
    [
        ("a,", "'' is not a serial"),
        ("a@5037", "HOST:PORT"),
        (",".join(f"d{n}" for n in range(257)), "at most 256"),
    ],
    ids=["empty", "no-host", "too-many"],
)
def test_a_bad_list_is_refused(project, serials, words):
    project.verify(f"--serial={serials}").refused(words)


def test_a_terminal_shows_progress(tmp_path):
    reader, writer = pty.openpty()
    with open_project(tmp_path, {}, {}) as project, open(reader, "rb", 0) as screen, open(writer, "wb"):
        command = ["sh", "-c", f'exec "$@" 2>{os.ttyname(writer)}', "sh", *VERIFY, project.all_serials]
        project.run(*command).ends("PASS")
        assert b"/2 devices answered" in screen.read(4096)


def test_runs_side_by_side_in_one_folder_lose_no_report(project):
    for process in [project.start(*VERIFY) for _ in range(3)]:
        finish(process).ends("PASS")
    folders = [path.name for path in (project.path / "reports").iterdir()]
    assert [project.reported(f"reports/{name}") for name in folders] == ["PASS"] * 4


def test_a_lost_device_does_not_hide_a_fault_of_the_whole_run(tmp_path):
    with open_project(tmp_path, {}, {"state": "absent"}) as project:
        conftest = "def pytest_sessionfinish(session):\n    session.exitstatus = 6\n"
        project.write(
            {
                "test_a.py": "def test_a(device):\n    assert device.getprop('ro.build.id')\n",
                "conftest.py": conftest,
            }
        )
        project.verify("test_a.py", project.all_serials).ends("FAIL").shows("SKIP  run is in doubt")


def test_one_boot_id_under_two_fingerprints_is_not_one_device(tmp_path):
    with open_project(tmp_path, {}, {"properties": {"ro.build.fingerprint": "other"}}) as project:
        project.server.devices[1].boot_id = boot = project.device.boot_id
        project.verify(project.all_serials).ends("INCOMPLETE").shows(
            f"SKIP  boot id {boot} is a contradiction"
        )
        assert [device["aliases"] for device in project.evidence()["devices"]] == [[], []]


def test_two_names_of_one_device_replay_as_one(project):
    project.verify(f"--serial=fake-0,{project.second_name()}", "--record=a.json").ends("PASS")
    project.verify("--replay=a.json").ends("PASS").shows("SUMMARY PASS=5 ")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("serial_numbers", "as_two"), [(("", ""), "INCOMPLETE"), (("A", "A"), "INCOMPLETE"), (("A", "B"), "PASS")]
)
def test_devices_with_one_boot_id_are_both_checked_and_count_as_two_only_on_proof(
    tmp_path, serial_numbers, as_two
):
    with open_project(tmp_path, *({"properties": {"ro.serialno": one}} for one in serial_numbers)) as project:
        project.server.devices[1].boot_id = project.device.boot_id
        project.verify(project.all_serials, "--record=a.json").ends("PASS").shows("SUMMARY PASS=10 ")
        project.run(*ADBGATE, "gate", "reports/latest", "--devices=2").ends(as_two)
        project.verify("--replay=a.json").ends("PASS").shows("SUMMARY PASS=10 ")
        del project.server.devices[1].services["sidebar"]
        project.verify(project.all_serials).ends("FAIL")


def test_containers_of_two_builds_on_one_kernel_are_no_contradiction(tmp_path):
    builds = ({"properties": {"ro.serialno": name, "ro.build.fingerprint": name}} for name in "AB")
    with open_project(tmp_path, *builds) as project:
        project.server.devices[1].boot_id = project.device.boot_id
        project.verify(project.all_serials).ends("PASS")
