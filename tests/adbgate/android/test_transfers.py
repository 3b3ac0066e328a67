import pytest

from adbgate import ActionFailed, QueryFailed
from support.fakes import BREAKAGES, opened_device

REMOTE = "/data/local/tmp/it's $(here)"
CONTENT = bytes(range(256)) * 1000
ON_THE_DEVICE = {"files": {REMOTE: {"content": "theirs"}}}


@pytest.fixture
def local(tmp_path):
    (tmp_path / "file").write_bytes(CONTENT)
    return tmp_path / "file"


@pytest.mark.parametrize(("mode", "seen"), [(None, "0644"), (0o600, "0600"), ("750", "0750")])
def test_a_file_goes_there_and_back_whole(serve, local, tmp_path, mode, seen):
    device = opened_device(serve())
    device.push(local, REMOTE, mode)
    device.pull(REMOTE, tmp_path / "new/copy")
    assert ((tmp_path / "new/copy").read_bytes(), device.file(REMOTE).mode) == (CONTENT, seen)


def test_a_file_that_its_owner_may_not_read_is_hashed_before_it_gets_that_mode(serve, local):
    device = opened_device(bench := serve())
    device.push(local, REMOTE, 0o200)
    programs = [command.split()[0] for command in bench.fake.commands]
    assert programs.index("sha256sum") < programs.index("chmod")
    assert device.file(REMOTE).mode == "0200"


@pytest.mark.parametrize(
    ("profile", "remote", "why"),
    [
        ({"adb_push": "corrupts"}, REMOTE, "and the host has"),
        ({"adb_push": "fails"}, REMOTE, "No space left on device"),
        ({}, "/system/etc/a", "Read-only file system"),
    ],
)
def test_a_push_that_did_not_arrive_says_why(serve, local, profile, remote, why):
    with pytest.raises(ActionFailed, match=why):
        opened_device(serve(profile)).push(local, remote)


@pytest.mark.parametrize(
    ("profile", "error", "why"),
    [
        ({}, ActionFailed, "no such file"),
        ({"files": {REMOTE: {"directory": True}}}, ActionFailed, "not a regular file"),
        ({"files": {REMOTE: {"denied": "read"}}}, ActionFailed, "Permission denied"),
        (ON_THE_DEVICE | {"adb_pull": "corrupts"}, ActionFailed, "and the host has"),
        (ON_THE_DEVICE | {"adb_pull": "drops"}, QueryFailed, "connection"),
    ],
)
def test_a_pull_that_fails_leaves_the_hosts_file_as_it_was(serve, local, profile, error, why):
    with pytest.raises(error, match=why):
        opened_device(serve(profile)).pull(REMOTE, local)
    assert (local.read_bytes(), list(local.parent.iterdir())) == (CONTENT, [local])


@pytest.mark.parametrize(
    ("remote", "why"),
    [
        ("/data/media-2", "it is a folder; name the file in it"),
        ("/data/media", "it is a link to a folder; name the file in it, as in /data/media/NAME"),
        ("/data/to-media", "it is a link to a folder"),
        ("/data/to-secret", "the shell may not see; use adb root"),
    ],
)
def test_a_push_replaces_no_folder_and_no_link_to_one(serve, local, remote, why):
    files = {
        "/data/media-2/keep": {},
        "/data/media": {"link": "/data/media-2"},
        "/data/to-media": {"link": "media"},
        "/data/secret": {"denied": "stat"},
        "/data/to-secret": {"link": "secret"},
    }
    device = opened_device(bench := serve({"files": files}))
    before = dict(bench.fake.files)
    with pytest.raises(ActionFailed, match=why):
        device.push(local, remote)
    assert dict(bench.fake.files) == before


def test_a_push_writes_into_no_device_node(serve, local):
    device = opened_device(bench := serve())
    bench.add_fault(command="^stat .*/data/sda", kind="error", status=0, stdout="6180 0 ?\n", stderr="")
    with pytest.raises(ActionFailed, match="a device node"):
        device.push(local, "/data/sda")
    assert "/data/sda" not in bench.fake.files


@pytest.mark.parametrize("root", [False, True])
@pytest.mark.parametrize("target", [REMOTE, "/data/gone"])
def test_a_push_says_that_it_replaced_a_link_to_a_file(serve, local, target, root):
    link = "/data/local/tmp/link"
    device = opened_device(bench := serve({"files": ON_THE_DEVICE["files"] | {link: {"link": target}}}))
    bench.fake.root = root
    device.push(local, link)
    assert (bench.fake.files[link].content, bench.fake.files[REMOTE].content) == (CONTENT, b"theirs")
    assert f"replaced the link {link}" in device.probe.evidence.notes[-1]


def test_nothing_is_pushed_onto_a_link_that_stays(serve, local):
    device = opened_device(bench := serve({"files": {"/system/a": {"link": "/system/b"}}}))
    bench.add_fault(command="^rm ", kind="error", stderr="rm: /system/a: Read-only file system")
    with pytest.raises(ActionFailed, match=r"could not be removed: .* Read-only"):
        device.push(local, "/system/a")
    assert "push" not in bench.fake.steps


@pytest.mark.parametrize("how", BREAKAGES)
def test_nothing_is_pushed_onto_a_path_that_could_not_be_looked_at(serve, local, how):
    device = opened_device(bench := serve())
    bench.break_query("^stat -c", how)
    with pytest.raises(QueryFailed):
        device.push(local, REMOTE)
    assert REMOTE not in bench.fake.files
