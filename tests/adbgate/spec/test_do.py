"""[[do]]"""

import pytest

from adbgate._util.refusal import Refused
from adbgate.spec.loading import load_spec
from support.apks import write_apk
from support.runs import ADBGATE, open_project

CHECK = '[[service]]\nname = "sidebar"\n'
EVERY_ACTION = """
root = true
remount = true
push = { local = "app.apk", remote = "/system/etc/a", mode = "0600" }
pull = { remote = "/system/etc/a", local = "out/a" }
install = "app.apk"
uninstall = "org.demo"
set_property = { name = "persist.a", value = "1" }
set_setting = { namespace = "secure", name = "b", value = "2", keep = true }
set_device_config = { namespace = "c", name = "d", value = "3" }
set_flag = { name = "com.android.sidebar.flags.panel", enabled = false }
stop_service = "demod"
start_service = { name = "demod" }
tap = { id = "title" }
press = "HOME"
type_text = "a b"
run = ["log", "hello"]
reboot = { timeout = 30 }
unroot = true
""".strip().splitlines()


def tables(*actions):
    return "".join(f"[[do]]\n{action}\n" for action in actions)


def test_every_action_runs_is_reported_and_replays(project, clock):
    write_apk(project.path / "app.apk", "org.demo")
    project.device.properties["init.svc.demod"] = "running"
    project.write({"verify.toml": tables(*EVERY_ACTION) + '[[property]]\nname = "persist.a"\nequals = "1"\n'})
    run = project.verify("verify.toml", "--record=a.json", "--report-dir=r").ends("PASS")
    run.shows("DONE  set_property persist.a", "SUMMARY PASS=4 FAIL=0 SKIP=0")
    assert (project.device.properties["persist.a"], project.device.settings) == (
        "",
        {"secure.b": "2"},
    )
    changes = project.evidence("r")["changes"]
    assert {change["action"] for change in changes} == {line.split()[0] for line in EVERY_ACTION}
    assert all(change["commands"] for change in changes)
    assert "What the run changed" in (project.path / "r/report.html").read_text()
    gate = (*ADBGATE, "gate", "r", "--suite=verify.toml")
    assert "--accept=remount" in project.run(*gate).ends("INCOMPLETE").stdout
    project.run(*gate, "--accept=remount").ends("PASS")
    (project.path / "out/a").unlink()
    assert project.verify("verify.toml", "--replay=a.json").ends("PASS").checks == run.checks
    assert (project.path / "out/a").read_bytes() == (project.path / "app.apk").read_bytes()


def test_after_a_failed_action_the_rest_of_its_spec_is_skipped_and_values_go_back(project):
    setting = 'set_setting = { namespace = "global", name = "a", value = "1" }'
    project.write(
        {
            "a.toml": tables(setting, 'run = "false"', 'run = "echo later"') + CHECK,
            "b.toml": '[[setting]]\nnamespace = "global"\nname = "a"\nabsent = true\n',
        }
    )
    assert project.verify("a.toml", "b.toml").ends("FAIL").checks[3:] == [
        "FAIL  run `false` failed: exit status 1",
        "SKIP  run `echo later` not run: run `false` did not succeed",
        "SKIP  service sidebar not run: run `false` did not succeed",
        "PASS  setting global a not set, as expected",
    ]
    assert "echo later" not in project.device.commands


def test_actions_alone_prove_nothing(project):
    never = 'only_if = { property = "ro.build.type", equals = "eng" }\n'
    project.write({"verify.toml": tables("root = true") + CHECK + never})
    project.verify("verify.toml").ends("INCOMPLETE")


def test_a_step_opens_a_window_and_may_expect_a_crash_and_a_restart(project, clock):
    kill = 'run = "kill -ABRT $(pidof system_server)"\nexpect_crash = "system_server"\nexpect_restart = true'
    logged = '[[log]]\nmatches = "early"\nsince = "step"\nabsent = true\n[[stability]]\n'
    project.write({"verify.toml": tables("root = true", 'run = "log early"', kill) + logged})
    project.verify("verify.toml").ends("PASS")


def test_connect_brings_a_network_device_back(tmp_path):
    profile = {"serial": "192.0.2.7:5555", "adb_reconnects": False, "state": "offline"}
    with open_project(tmp_path, profile) as project:
        project.write({"verify.toml": tables("root = true", "reboot = true") + CHECK})
        project.verify("verify.toml").ends("FAIL")
        assert project.device.steps == []
        project.verify("verify.toml", "--connect").ends("PASS")
        assert project.device.steps.count("connect") == 4
        assert (
            "adb connect said" in project.verify("--connect", "--serial=192.0.2.8:5555").ends("FAIL").stdout
        )


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (tables("root = true"), "holds only \\[\\[do"),
        (tables("") + CHECK, "needs exactly one action.*has none"),
        (tables("root = true\nreboot = true") + CHECK, "has reboot and root"),
        (tables("root = false") + CHECK, "takes true"),
        (tables("rot = true") + CHECK, "root"),
        (CHECK + tables('install = "missing.apk"'), "verify.toml:3: .*missing.apk cannot be read"),
        (tables("install = []") + CHECK, "needs an APK"),
        (tables('press = "HOEM"') + CHECK, "HOME"),
        (tables('set_property = { name = "debug.a", value = true }') + CHECK, "value"),
        (tables('set_property = { name = "debug.a", valeu = "1" }') + CHECK, "valeu"),
        (tables('push = { local = "verify.toml", remote = "a" }') + CHECK, "absolute path"),
        (tables("root = true\ntimeout = 5") + CHECK, "goes with 'run'"),
    ],
)
def test_what_is_not_plainly_meant_is_refused(tmp_path, text, why):
    (tmp_path / "verify.toml").write_text(text)
    with pytest.raises(Refused, match=why):
        load_spec(tmp_path / "verify.toml")
