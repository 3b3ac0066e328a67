import pytest

from adbgate import ActionFailed, QueryFailed
from support.fakes import opened_device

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
