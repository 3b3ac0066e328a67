import struct

import pytest

from adbgate.adb.changes import ask_for_root, push
from adbgate.model.errors import DeviceUnreachable, QueryFailed
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query, whole_answer
from fakes import served

REMOUNT = Query("remount", whole_answer, ANY_EXIT_CODE)


def test_root_takes_a_new_transport_and_is_lost_at_reboot():
    with served() as bench:
        probe = bench.probe()
        assert probe.ask(REMOUNT) == Answer(b"", b'Not running as root. Try "adb root" first.\n', 1)
        assert ask_for_root(bench.transport, 10) == "restarting adbd as root"
        with pytest.raises(DeviceUnreachable):
            probe.ask(REMOUNT)
        assert bench.probe().ask(REMOUNT).stderr.endswith("for settings to take effect\n")
        assert ask_for_root(bench.transport, 10) == "adbd is already running as root"
        bench.fake.reboot()
        assert bench.probe().ask(Query("id -u", whole_answer)).stdout == "2000\n"


def test_a_push_needs_a_writable_place_and_stat_gives_what_was_sent(tmp_path):
    (path := tmp_path / "tool").write_bytes(b"abc")
    path.chmod(0o700)
    with served() as bench, path.open("rb") as file:
        bench.probe()
        push(bench.transport, file, "/data/local/tmp/a,b", 10)
        with bench.transport.service("sync:", 10) as connection:
            connection.conn.sendall(b"STAT\x13\0\0\0/data/local/tmp/a,b")
            assert struct.unpack("<4sIII", connection.read(16)) == (
                b"STAT",
                0o100755,
                3,
                int(path.stat().st_mtime),
            )
        with pytest.raises(QueryFailed, match="couldn't create file: Read-only file system"):
            push(bench.transport, file, "/system/bin/tool", 10)
        assert list(bench.fake.profile.files) == ["/data/local/tmp/a,b"]
