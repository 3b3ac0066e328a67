import signal

import pytest

from adbgate.model.record import DeviceRecord
from adbgate.session.channel import Channel, read_event
from adbgate.session.events import Stopped


def test_the_collector_gets_an_event_as_it_was_when_it_was_sent():
    messages, device = [], DeviceRecord(name="a", serial="a", server="", host="", boot_ids=["first"])
    Channel(messages.append).emit(device)
    device.boot_ids.append("second")
    assert [read_event(message).boot_ids for message in messages] == [["first"]]


def test_an_interrupt_waits_until_the_message_is_whole():
    parts = []

    def send(message):
        parts.append(message[:5])
        signal.raise_signal(signal.SIGINT)
        parts.append(message[5:])

    with pytest.raises(KeyboardInterrupt):
        Channel(send).emit(Stopped("why"))
    assert read_event(b"".join(parts)) == Stopped("why")


def test_only_a_collector_that_has_gone_excuses_a_lost_event():
    def failing_with(error):
        def send(message):
            raise error

        return Channel(send)

    failing_with(BrokenPipeError()).emit(Stopped("why"))
    with pytest.raises(OSError, match="No buffer"):
        failing_with(OSError("No buffer space available")).emit(Stopped("why"))
