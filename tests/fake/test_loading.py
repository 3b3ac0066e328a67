import re
from pathlib import Path

import pytest

from adbgate_fake import Package, Process, ProfileError, bundled_profiles, load_profile, profile_from
from support.sidebar_profiles import SIDEBAR_PROFILES


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "p.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_profile(str(tmp_path / "p.toml"))

    return load


@pytest.mark.parametrize("name", bundled_profiles())
def test_a_bundled_profile_says_what_it_is(name):
    assert load_profile(name).description == bundled_profiles()[name] != ""


@pytest.mark.parametrize("name", SIDEBAR_PROFILES)
def test_a_sidebar_profile_says_what_to_expect(name):
    assert load_profile(name).expect in ("PASS", "FAIL", "INCOMPLETE")


def test_the_manual_lists_every_bundled_profile_and_its_examples_load(load):
    manual = (Path(__file__).parents[2] / "docs/reference/fake-devices.md").read_text()
    assert [name for name in SIDEBAR_PROFILES if f"`{name}`" not in manual] == []
    example, *_ = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert load(example).processes["sidebard"] == Process(pid=611)


def test_changes_lie_over_healthy_but_its_expectation_is_not_inherited():
    profile = profile_from({"services": {"sidebar": False, "new": "INew"}})
    assert ("sidebar" in profile.services, profile.services["new"]) == (False, "INew")
    assert profile.processes["system_server"] == Process(pid=1423)
    assert (profile.expect, profile.description) == (None, "")


def test_a_path_extends_from_the_files_own_folder(load, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.toml").write_text('extends = "b.toml"\npackages.x.users = [10]')
    (tmp_path / "sub/b.toml").write_text('logs = [{message = "b"}]\ncommands = [{run = "b"}]')
    profile = load(
        'extends = "sub/a.toml"\npackages.x.enabled = false\n'
        'logs = [{message = "p"}]\ncommands = [{run = "p"}]'
    )
    assert profile.packages["x"] == Package(enabled=False, users=[10])
    assert [record.message for record in profile.logs] == [b"b", b"p"]
    assert [command.run for command in profile.commands] == ["p", "b"]


@pytest.mark.parametrize("under", ["healthy", "stock-phone", "java-crash"])
def test_over_puts_a_bundled_profile_under_the_whole_chain(load, tmp_path, under):
    (tmp_path / "a.toml").write_text(f'extends = "{under}"\nover = "booting"\nservices.sidebar = false')
    profile, phone = load('extends = "a.toml"\nover = "stock-phone"'), load_profile("stock-phone")
    assert profile.services.keys() == phone.services.keys() - {"sidebar"}
    assert profile.properties == phone.properties
    assert profile.logs == phone.logs + (load_profile(under).logs if under == "java-crash" else [])


def test_dotted_names_need_no_quotes(load):
    profile = load("""
        properties.sys.boot_completed = "0"
        properties.ro.build.id = false
        services.vendor.light = ""
        processes.com.android.systemui = 2100
        processes.media.codec.pid = 7
        packages.com.android.sidebar.enabled = false
        packages.org.example.users = {}
    """)
    assert (profile.properties["sys.boot_completed"], "ro.build.id" in profile.properties) == ("0", False)
    assert profile.services["vendor.light"] == ""
    assert (profile.processes["com.android.systemui"].pid, profile.processes["media.codec"].pid) == (2100, 7)
    assert profile.packages["com.android.sidebar"] == Package(
        enabled=False, granted=["android.permission.MANAGE_SIDEBAR"]
    )
    assert profile.packages["org.example.users"] == Package()
    assert list(load("packages.com.android.sidebar = false").packages) == ["android"]


def test_a_bom_and_crlf_change_nothing(load):
    text = 'btime = 5\n[[logs]]\nmessage = """a\nb"""\n'
    assert load("\ufeff" + text.replace("\n", "\r\n")) == load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[propertys]", "propertys: unknown key; did you mean 'properties'?"),
        (
            '[[logs]]\nmessage = ""\n[[logs]]\nmesage = ""',
            "logs #2.mesage: unknown key; did you mean 'message'?",
        ),
        ('packages."a.b".enabeld = false', "packages.\"a.b\".enabeld: unknown key; did you mean 'enabled'?"),
        ("processes.logd.pdi = 3", "processes.logd.pdi: unknown key; did you mean 'pid'?"),
        ("services.sidebr = false", "there is none of this name; did you mean 'sidebar'?"),
        (
            "properties.sys.boot_completed = 1",
            'properties."sys.boot_completed": should be a string, in quotes',
        ),
        ('properties = {a.b = "1", "a.b" = "2"}', "is given twice"),
        ('btime = "100"', "btime: should be a valid integer"),
        ("btime = true", "btime: should be a valid integer"),
        ('serial = "a b"', "with no spaces"),
        ('logs = [{message = "", at = 1.5}]', "a float cannot hold nanoseconds"),
        ('logs = [{message = "", at = "noon"}]', "logs #1.at: should be a time"),
        ('commands = [{stdout = ""}]', "exactly one of 'run' and 'matches'"),
        ('faults = [{command = "(", kind = "hang"}]', "faults #1.command: is not a regular expression"),
        ('faults = [{command = "", kind = "hang", status = 1}]', "'status' goes with kind error, not hang"),
        ('extends = "p.toml"', "forms a cycle: p.toml -> p.toml"),
        ('extends = "helthy"', "did you mean 'healthy'?"),
        ('extends = "gone.toml"', "gone.toml: no such file"),
        ("extends = 3", "extends: should be a bundled name"),
        ('over = "stock-fone"', "over: should be the name of a bundled profile; did you mean 'stock-phone'?"),
        ('over = "healthy"\nextends = false', "makes a blank device, which cannot lie over healthy"),
        ("", "is empty"),
        ('[properties]\nstate = "offline"', "properties.state: is a key of the profile"),
        ("\nbtime =", "is not valid TOML"),
        ("btime = 1".encode("utf-16"), "line 1 is not UTF-8"),
        pytest.param("#" * (2**20 + 1), "is larger than the limit of 1 MiB", id="huge"),
    ],
)
def test_a_bad_profile_is_refused_with_its_file_and_place(load, tmp_path, text, message):
    with pytest.raises(ProfileError, match=re.escape(message)) as refusal:
        load(text)
    assert str(refusal.value).startswith(f"{tmp_path}/p.toml: ")


def test_a_change_to_one_profile_reaches_no_later_one():
    first = profile_from({"extends": "java-crash"})
    first.logs.clear()
    first.properties.clear()
    first.packages["com.android.sidebar"].granted.clear()
    later, whole = profile_from({"extends": "java-crash"}), load_profile("java-crash")
    assert (later.logs, later.properties, later.packages) == (whole.logs, whole.properties, whole.packages)
