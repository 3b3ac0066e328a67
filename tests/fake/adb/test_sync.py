import struct

import pytest

from adbgate.adb.changes import push
from adbgate.model.errors import QueryFailed
from fakes import served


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
