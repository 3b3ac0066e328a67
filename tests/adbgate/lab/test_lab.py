from adbgate.adb.address import Target
from adbgate.lab.lab import Lab
from adbgate.lab.options import Options
from adbgate.model.record import DeviceRecord, RunOptions


def test_a_lost_device_does_not_stop_the_others_and_each_is_opened_once(serve):
    bench, entries = serve({}, {"state": "offline"}), []
    targets = [Target(serial, serial, bench.target.server) for serial in bench.server.serials]
    lab = Lab(Options("device", RunOptions(), tuple(targets), False, None), entries.append)
    for name in lab.names * 2:
        lab.open(name)
    assert [lab.ready(name).reachable for name in lab.names] == [True, False]
    lab.close()
    closing = {entry.name: entry.closing_boot_id for entry in entries if isinstance(entry, DeviceRecord)}
    assert closing == {"fake-0": bench.fake.boot_id, "fake-1": ""}
    assert sum("boot_id" in command for command in bench.fake.commands) == 2
