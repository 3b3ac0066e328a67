from adbgate.android.logs import store
from adbgate.device import Device


def test_the_log_keeps_every_line_in_few_blocks_and_looks(serve, monkeypatch):
    monkeypatch.setattr(store, "_JOINED_AT_ONCE", 10)
    monitored = serve().open()
    device = Device(monitored)
    start = device.mark()
    for number in range(35):
        device.shell(["log", "-t", "Soak", f"round {number}"])
        assert len(device.log("round", tag="Soak", since=start)) == number + 1
        monitored.begin_round()
    assert [line.message for line in device.log("round", tag="Soak")] == [f"round {n}" for n in range(35)]
    [log] = monitored.session.log.boots
    assert len(log.catch_ups) == 2
    assert len(list(log.store.blocks(0, log.store.count))) < 15
    monitored.close()
