import fcntl
import os
from contextlib import ExitStack

import pytest

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server, Target
from adbgate.lab.leases import lease_for_deployment
from adbgate_cli.tree.building import lock


@pytest.mark.parametrize(("seconds", "words"), [(None, "already running"), (0, "is held by a deployment")])
def test_a_device_has_one_lease_under_every_name_and_for_any_user(tmp_path, monkeypatch, seconds, words):
    monkeypatch.setenv("ADBGATE_LOCK_DIR", str(folder := tmp_path / "locks"))
    one, same = (Target("a", f"{host}:6520", Server("never.invalid", 1)) for host in ("localhost", "0.0.0.0"))
    with ExitStack() as held:
        lease_for_deployment([one, same], None, held)
        # A run that the holder started does not wait for it, so the next one must look like a stranger.
        del os.environ["ADBGATE_LEASES"]
        with pytest.raises(Refused, match=rf"{words} \(.*process {os.getpid()}\)"):
            lease_for_deployment([same], seconds, held)
    assert folder.stat().st_mode & 0o777 == 0o777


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
