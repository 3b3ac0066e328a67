import re

import pytest

STOCK = {"log_buffer_kib": 256}


def sizes(client):
    return dict(re.findall(r"(\w+): ring buffer is (\d+ \w+)", client.out("logcat -b all -g")))


def test_a_size_is_set_for_the_named_buffers_until_the_reboot(connect_to_fake):
    client = connect_to_fake(STOCK)
    client.out("logcat -G 16M")
    assert {name for name, size in sizes(client).items() if size == "16 MiB"} == {
        "main",
        "system",
        "crash",
        "kernel",
    }
    client.out("logcat -b all -G 1500k")
    assert set(sizes(client).values()) == {"1 MiB"}
    client.device.reboot()
    assert set(sizes(client).values()) == {"256 KiB"}


@pytest.mark.parametrize("size", ["63K", "257M"])
def test_a_size_out_of_range_is_refused(connect_to_fake, size):
    client = connect_to_fake(STOCK)
    assert client.shell(f"logcat -b main -G {size}")[1:] == (
        "logcat: failed to set the 'main' log size.\n",
        1,
    )


@pytest.mark.parametrize(
    ("android", "hardware", "honoured"),
    [
        ("12L", "", True),
        ("13", "automotive", False),
        ("14", "automotive", True),
        ("15", "desktop", False),
        ("15 QPR1", "desktop", True),
        ("16", "", False),
    ],
)
def test_the_size_properties_count_by_release(connect_to_fake, android, hardware, honoured):
    properties = {"ro.logd.size": "1M", "persist.logd.size.events": "4M", "ro.hardware.type": hardware}
    found = sizes(connect_to_fake({**STOCK, "android": android, "properties": properties}))
    assert (found["main"], found["events"]) == (("1 MiB", "4 MiB") if honoured else ("256 KiB", "256 KiB"))
