"""What a suite typed, and what it did not ask about, is in nothing that people pass on."""

import re
import stat
import zipfile

import pytest

from support.runs import ADBGATE, open_project

PASSWORD = "correct-horse-battery-staple-seven"
PRIVATE = {
    "properties": {"persist.radio.imei": "secret-property", "debug.a": "secret-old-property"},
    "settings": {"secure.other": "secret-setting", "secure.token": "secret-old-setting"},
    "device_config": {"a.other": "secret-config", "a.b": "secret-old-config"},
    "packages": {"org.secret-app": {}},
    "views": {"org.example:id/balance": {"text": "secret-view"}},
    "files": {
        "/data/local/tmp/key": {"content": "k", "mode": "0600"},
        "/data/local/tmp/open": {"content": "o"},
    },
    "reactions": [
        {"command": "^input text", "logs": [{"buffer": "main", "tag": "Ime", "message": f"got {PASSWORD}"}]}
    ],
}
TESTS = """
import os

def test_acts(device, record_property):
    device.set_property("debug.a", "1")
    device.set_setting("secure", "token", "1")
    device.set_device_config("a", "b", "1")
    device.type_text(password := os.environ["LAB_PASSWORD"])
    print(password)
    record_property("typed", password)
    assert device.ui(id="nothing") or device.package("a.b").installed or password == "other"

def test_is_refused(device):
    device.type_text("é" + os.environ["LAB_PASSWORD"][::-1])

def test_diagnoses(device):
    assert device.setting("secure", "lost") or device.device_config("a", "lost") or device.getprop("a.b")
"""


@pytest.fixture
def project(tmp_path):
    with open_project(tmp_path, PRIVATE) as opened:
        yield opened


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def packed(project):
    run = project.run(*ADBGATE, "handoff", "reports/latest", "--output=a.zip")
    with zipfile.ZipFile(project.path / "a.zip") as archive:
        return run, {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}


@pytest.mark.parametrize("workers", [(), ("-pxdist.plugin", "-n1")])
def test_no_output_of_a_failing_run_holds_a_secret(project, workers):
    project.write({"test_a.py": TESTS})
    options = "--tb=long", "--showlocals", "-rA", "--junitxml=own.xml", *workers
    run = project.verify("test_a.py", *options, env={"LAB_PASSWORD": PASSWORD}).ends("FAIL")
    outputs = packed(project)[1] | {"terminal": str(run), "own.xml": (project.path / "own.xml").read_text()}
    outputs["summary"] = project.run(*ADBGATE, "summary", "reports/latest").stdout
    assert any("got TYPED-TEXT" in text for name, text in outputs.items() if name.startswith("attachments/"))
    assert [
        name for name, text in outputs.items() if re.search("correct-h|e-seven|neves-e|secret-", text)
    ] == []


def test_a_passing_run_keeps_no_log_line_and_no_typed_text_of_its_spec(tmp_path):
    with open_project(tmp_path, {"logs": [{"buffer": "main", "message": "secret-line"}]}) as project:
        typing = f'[[do]]\ntype_text = "{PASSWORD}"\n[[do]]\ntype_text = "7%s"\n'
        project.write({"verify.toml": typing + '[[log]]\nmatches = "x"\nabsent = true\n'})
        run = project.verify("verify.toml").ends("PASS")
        project.run(*ADBGATE, "gate", "reports/latest", "--suite=verify.toml").ends("PASS")
    stored = str(run) + (tmp_path / "reports/latest/evidence.json").read_text()
    assert [text for text in (PASSWORD, "input text 7", "secret-line") if text in stored] == []


def test_a_typed_word_spoils_no_line_of_adbgate_s_and_is_masked_in_the_suite_s_own(project):
    tables = '[[do]]\ntype_text = "settings"\n[[setting]]\nnamespace = "secure"\nname = "a"\nequals = "1"\n'
    project.write({"verify.toml": tables + '[[command]]\ntitle = "mine"\nrun = "false settings"\n'})
    project.verify("verify.toml").ends("FAIL").shows(
        "      repeat:   adb -s fake-0 shell 'settings get --user current secure a'",
        "      repeat:   adb -s fake-0 shell 'false TYPED-TEXT'",
    )


def test_a_handoff_names_the_credentials_that_it_leaves_out(project):
    test = """
        from pathlib import Path

        def test_a(device):
            device.attach(".env", Path(__file__).with_name(".env"))
            [Path("s", name).read_text() for name in (".env", "a.pem", "lab.json", "cases.json")]
            assert device.getprop("ro.build.id") == "another"
    """
    files = {
        ".env": "A=secret-1",
        "a.pem": "secret-2",
        "lab.json": '{"api_key": "secret-3"}',
        "cases.json": "[]",
    }
    project.write({f"s/{name}": text for name, text in (files | {"test_a.py": test}).items()})
    project.verify("s").ends("FAIL")
    run, members = packed(project)
    assert [name for name, text in members.items() if "secret-" in text] == []
    assert {"suite/s/cases.json", "suite/s/test_a.py"} <= members.keys()
    run.shows(
        *(f"left out: suite/s/{name} looks like a credential" for name in (".env", "a.pem", "lab.json"))
    )


def test_no_copy_of_a_private_file_is_wider(project):
    test = """
        import os
        from pathlib import Path

        def test_a(device):
            os.umask(0o022)
            device.pull("/data/local/tmp/open", "mi" + "ne")
            device.pull("/data/local/tmp/open", "op" + "en")
            device.pull("/data/local/tmp/key", "ne" + "w")
            device.attach("state", Path("ne" + "w"))
    """
    project.write({"test_a.py": test, "mine": ""})
    (project.path / "mine").chmod(0o640)
    project.verify("test_a.py").ends("PASS")
    [attached] = (project.path / "reports/latest/attachments").iterdir()
    packed(project)
    copies = [project.path / name for name in ("mine", "open", "new", attached, "a.zip")]
    assert list(map(mode, copies)) == [0o640, 0o644, 0o600, 0o600, 0o600]
    with zipfile.ZipFile(project.path / "a.zip") as archive:
        assert stat.S_IMODE(archive.getinfo(f"attachments/{attached.name}").external_attr >> 16) == 0o600


def test_a_draft_names_a_private_value_and_does_not_hold_it(project):
    assert project.run(*ADBGATE, "snapshot", "before.json").status == 0
    project.device.settings.update({"secure.sidebar_auth_token": "hunter", "secure.sidebar_side": "left"})
    project.device.properties["persist.sidebar.sync"] = "tok-51c0ffee"
    draft = project.run(*ADBGATE, "init", "-", "--snapshot=before.json").stdout
    assert [text in draft for text in ("hunter", "51c0ffee", 'equals = "left"')] == [False, False, True]
    assert "Left out: setting secure/sidebar_auth_token: its value may be private" in draft
