import hashlib
import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate._util.refusal import Refused
from adbgate._util.tomltext import to_toml, toml_comment
from adbgate.spec import kinds
from adbgate.spec.loading import load_spec
from adbgate.spec.registry import bundled_kind
from adbgate_cli.commands import init, snapshot
from adbgate_cli.drafting import volatile
from adbgate_cli.drafting.describing import FORMS
from adbgate_cli.drafting.listing import LISTINGS
from adbgate_cli.drafting.to_file import NotDrafted, write_new
from support.fakes import line_of

HEALTHY = "--fake-device=healthy"
LOGD = {"name": "logd", "user": "system", "domain": "logd"}
HOSTILE = 'a"b\\ $(reboot)\n[[command]]\nrun = "x"\x7f\x1b'


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANDROID_SERIAL", raising=False)


@pytest.fixture
def device(serve, monkeypatch):
    def start(profile=None):
        bench = serve(profile)
        monkeypatch.setenv("ADB_SERVER_SOCKET", f"tcp:127.0.0.1:{bench.server.port}")
        monkeypatch.setenv("ANDROID_SERIAL", bench.fake.serial)
        return bench

    return start


def drafted():
    return tomllib.loads(Path("verify.toml").read_text())


def test_named_objects(device):
    files = {"/system/a'b": {"content": "x"}, "/data/log": {}, "/system/secret": {"denied": "read"}}
    device({"properties": {"my.text": HOSTILE}, "files": files})
    args = ["--service=sidebar", "--service=sidebar", "--package=com.android.sidebar", "--process=logd"]
    args += ["--property=my.text", "--property=sys.boot.reason", *(f"--file={path}" for path in files)]

    assert init.run(args) == 0
    assert drafted() == {
        "name": "verify",
        "service": [{"name": "sidebar", "descriptor": "android.os.ISidebar"}],
        "package": [{"name": "com.android.sidebar", "privileged": True}],
        "process": [LOGD],
        "property": [{"name": "my.text", "equals": HOSTILE}, {"name": "sys.boot.reason", "matches": "."}],
        "file": [
            {"path": "/system/a'b", "mode": "0644", "sha256": hashlib.sha256(b"x").hexdigest()},
            {"path": "/data/log", "mode": "0644"},
            {"path": "/system/secret", "mode": "0644"},
        ],
    }


def test_what_is_new_since_a_snapshot(device):
    assert snapshot.run(["before.json", HEALTHY]) == 0
    properties = {"my.on": "1", "my.pid": "7", "init.svc.myd": "running", "init.svc.once": "stopped"}
    packages = {"my.app": {}, "my.off": {"enabled": False}}
    device({"services": {"mine": "", "apexservice": ""}, "packages": packages, "properties": properties})

    assert init.run(["--snapshot=before.json"]) == 0
    assert drafted() == {
        "name": "verify",
        "service": [{"name": "mine"}],
        "package": [{"name": "my.app", "privileged": True}],
        "init_service": [{"name": "myd"}],
        "property": [{"name": "my.on", "equals": "1"}],
    }
    assert Path("verify.toml").read_text().count("# Left out: ") == 4


BEFORE = {
    "extends": "appfunctions/healthy",
    "packages": {"my.app": {"privileged": False}},
    "processes": {"myd": {"pid": 70, "label": "u:r:init:s0"}},
    "kernel_config": {"CONFIG_MY": "n"},
    "selinux": "Permissive",
}
AFTER = BEFORE | {
    "packages": {"my.app": {"privileged": True}},
    "processes": {"myd": 70, "an.app": {"pid": 71, "user": "u0_a5"}},
    "kernel_config": {"CONFIG_MY": "m"},
    "selinux": "Enforcing",
    "files": {"/vendor/etc/my.conf": {}},
    "settings": {"secure.my_side": "left"},
    "device_config": {"my.width": "64"},
    "flags": {"my.flags.on": {}},
    "app_functions": {"my.app/f": {}},
    "system_features": {"my.feature": 2},
    "apexes": {"my.apex": {}},
    "overlays": {"my.skin": {}},
    "hals": {"my.hal.IMy/default": {"version": "3"}},
    "services": {"my.hal.IMy/default": ""},
    "kernel_modules": {"my": "loaded"},
    "mounts": [{"path": "/mnt/vendor/my"}, {"path": "/storage/emulated"}],
    "layers": ["My"],
}


def test_each_table_of_a_draft_passes_after_the_change_and_fails_before_it(device):
    before = device(BEFORE).open()
    assert snapshot.run(["before.json"]) == 0
    after = device(AFTER).open()
    assert init.run(["--snapshot=before.json"]) == 0

    checks = load_spec(Path("verify.toml")).checks
    assert set(drafted()) == {"name", "service", *LISTINGS}
    assert [line for check in checks if (line := line_of(check, after)).status != "PASS"] == []
    assert [line for check in checks if (line := line_of(check, before)).status != "FAIL"] == []


def test_every_kind_that_only_looks_can_be_named(device):
    assert set(FORMS) == {name for name in kinds.names() if bundled_kind(name).acts is not True}
    device(AFTER | {"logs": [{"buffer": "main", "message": "ready"}]})
    args = ["--memory=system_server", "--selinux", "--stability", "--denials=myd,logd", "--log=ready"]
    assert init.run([*args, "--selinux-access=myd/my_file/file/read", "--init-service=logd"]) == 0
    assert drafted()["denials"] == [{"domains": ["myd", "logd"]}]
    assert drafted()["selinux_access"][0]["allowed"] is True
    assert len(load_spec(Path("verify.toml")).checks) == 7


def test_a_kind_that_could_not_be_listed_is_named_and_nothing_of_it_looks_new(device):
    device({"aflags": "root_only"})
    assert snapshot.run(["before.json"]) == 0
    device({"aflags": "root_only", "services": {"mine": ""}}).fake.root = True
    assert init.run(["--snapshot=before.json"]) == 0
    assert "flag" not in drafted()
    assert "# Note: no flag was compared: " in Path("verify.toml").read_text()
    assert "# Note: the snapshot was taken without root" in Path("verify.toml").read_text()


def test_nothing_new_is_no_spec(capsys):
    snapshot.run(["before.json", HEALTHY])
    assert init.run(["--snapshot=before.json", HEALTHY]) == 1
    assert "nothing to check is new" in capsys.readouterr().err
    assert not Path("verify.toml").exists()


def test_stdout_holds_only_the_document(capsys):
    assert init.run(["-", "--process=logd", HEALTHY]) == 0
    assert tomllib.loads(capsys.readouterr().out) == {"name": "verify", "process": [LOGD]}
    assert snapshot.run(["-", HEALTHY]) == 0
    assert json.loads(capsys.readouterr().out)["init_services"]["logd"] == "running"
    assert not list(Path().iterdir())


@pytest.mark.parametrize("kind", ["service", "package", "process", "property", "file"])
def test_a_missing_object_is_named(kind, capsys):
    name = "/system/nope" if kind == "file" else "no.pe"
    assert init.run(["--service=sidebar", f"--{kind}={name}", HEALTHY]) == 1
    assert capsys.readouterr().err.startswith(f"adbgate: {kind} {name}: not ")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("after", [0, 1])
def test_a_failed_query_is_never_just_left_out(device, capsys, after):
    snapshot.run(["before.json", HEALTHY])
    bench = device({"services": {"mine": ""}, "properties": {"my.on": "1"}})
    bench.add_fault(command="^service list", kind="error", after=after)
    assert init.run(["--snapshot=before.json"]) == 1
    assert "query failed" in capsys.readouterr().err
    assert not Path("verify.toml").exists()


@pytest.mark.parametrize(
    ("profile", "why"), [("offline", "unreachable"), ("booting", "not finished booting")]
)
def test_a_device_that_is_not_ready_gives_no_snapshot(profile, why, capsys):
    assert snapshot.run(["s.json", f"--fake-device={profile}"]) == 1
    assert why in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_nothing_is_overwritten():
    Path("verify.toml").write_text("mine")
    Path("link").symlink_to("nowhere")
    with pytest.raises(Refused, match="never overwritten"):
        init.run(["--process=logd", HEALTHY])
    with pytest.raises(Refused, match="never overwritten"):
        snapshot.run(["link", HEALTHY])
    with pytest.raises(NotDrafted, match="File exists"):
        write_new("verify.toml", "theirs")
    assert Path("verify.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("args", "why"),
    [
        ([HEALTHY], "nothing to draft from"),
        (["--process=logd"], "no device was named"),
        (["--file=relative", HEALTHY], "--file: 'relative' is not an absolute path"),
        (["--file=/\udcff", HEALTHY], "--file: "),
        (["--setting=my_side", HEALTHY], "--setting: .*; give NAMESPACE/NAME"),
        (["--snapshot=none.json", HEALTHY], "cannot read the snapshot"),
        (["no/spec.toml", "--process=logd", HEALTHY], "no folder no"),
    ],
)
def test_refusals(args, why):
    with pytest.raises(Refused, match=why):
        init.run(args)


@pytest.mark.parametrize(
    "change", [{"format_version": 0}, {"format_version": True}, {"services": []}, {"extra": 1}, None]
)
def test_a_snapshot_is_validated(change):
    valid = {"format_version": 1, "services": {}, "packages": [], "properties": {}, "init_services": {}}
    Path("s.json").write_text(json.dumps(valid | change) if change else "{")
    with pytest.raises(Refused, match=f"format_version 1 or 2: {next(iter(change or ['Invalid JSON']))}"):
        init.run(["--snapshot=s.json", HEALTHY])


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("cache_key.package_info", "5", True),
        ("ro.boottime.myd", "5", True),
        ("ro.vendor.build.id", "A", True),
        ("my.start_count", "5", True),
        ("my.started", "1790000000123", True),
        ("my.timeout", "30", False),
        ("my.country", "NZ", False),
        ("persist.sidebar.enabled", "true", False),
    ],
)
def test_volatile_properties(name, value, expected):
    assert volatile.is_volatile_property(name, value) is expected


@given(st.text())
def test_any_text_stays_a_value_or_a_comment(text):
    written = toml_comment(text) + to_toml({"key": text})
    assert tomllib.loads(written) == {"key": text}
    assert [line.isprintable() for line in written.split("\n")] == [True] * 3


def test_a_second_device_is_refused_and_not_ignored():
    with pytest.raises(Refused, match="2 devices are named"):
        snapshot.run(["before.json", "--fake-device=healthy", "--fake-device=booting"])
