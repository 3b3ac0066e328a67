import fcntl
import os

import pytest

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target
from adbgate_cli.tree.locks import lock, lock_device


def test_a_device_has_one_lock_under_every_name_and_any_user_may_take_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ADBGATE_LOCK_DIR", str(folder := tmp_path / "locks"))
    one, same = (Target("a", f"{host}:6520", Server("never.invalid", 1)) for host in ("localhost", "0.0.0.0"))
    with lock_device(one), pytest.raises(Refused, match=rf"already running \(process {os.getpid()}\)"):
        lock_device(same)
    with lock_device(same):
        assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o777, 0o666]


def test_the_plain_flock_of_an_earlier_release_is_respected(tmp_path):
    with (tmp_path / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        with pytest.raises(Refused, match="a build is already running: wait"):
            lock(tmp_path / "lock", "a build")


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "theirs").write_text("kept")
    (tmp_path / "lock").symlink_to("theirs")
    with pytest.raises(Refused, match="cannot be used as a lock"):
        lock(tmp_path / "lock", "a build")
    assert (tmp_path / "theirs").read_text() == "kept"
