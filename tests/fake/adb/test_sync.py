import struct

from adbgate.adb.pinning import Pin
from support.fakes import served


def test_a_push_needs_a_writable_place_and_stat_gives_what_was_sent(tmp_path):
    (path := tmp_path / "tool").write_bytes(b"abc")
    with served() as bench, path.open("rb") as file:
        bench.probe()
        assert bench.transport.push(file, "/data/local/tmp/a,b", 0o755, 10) == ""
        (pin := Pin(bench.target)).attach(10)
        with pin.service("sync:", 10) as connection:
            connection.conn.sendall(b"STAT\x13\0\0\0/data/local/tmp/a,b")
            assert struct.unpack("<4sIII", connection.read(16)) == (
                b"STAT",
                0o100777,  # adbd copies the owner's bits.
                3,
                int(path.stat().st_mtime),
            )
        refusal = bench.transport.push(file, "/system/bin/tool", 0o755, 10)
        assert refusal == "couldn't create file: Read-only file system"
        assert list(bench.fake.files) == ["/data/local/tmp/a,b"]
