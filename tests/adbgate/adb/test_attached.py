import pytest
from hypothesis import given
from hypothesis import strategies as st

from adbgate.adb.attached import Attached, parse_attached, transport_of
from adbgate.model.errors import DeviceUnreachable

LISTING = """\
10.0.0.2:5555          device product:cf model:Phone device:vsoc transport_id:12
adb-X (2)._adb-tls-connect._tcp offline transport_id:3
R58                    no permissions (missing udev rules?) usb:1-1 transport_id:4
twin\tdevice transport_id:5
twin\tdevice transport_id:6
old\tdevice
"""


def test_a_whole_serial_gives_its_transport():
    assert transport_of("10.0.0.2:5555", parse_attached(LISTING)) == 12
    assert parse_attached(LISTING)[1] == Attached("adb-X (2)._adb-tls-connect._tcp", "offline", 3)


@pytest.mark.parametrize(
    ("serial", "why"),
    [
        ("10.0.0.2", r"not attached; attached: 10.0.0.2:5555 \(device\), adb-X"),
        ("model:Phone", "not attached"),
        ("R58", "its state is no permissions; also attached: 10.0.0.2:5555, adb-X .*tcp, twin"),
        ("twin", "2 attached devices have this serial"),
        ("old", "the adb server gives no transport id"),
    ],
)
def test_anything_but_one_online_device_of_that_serial_is_unreachable(serial, why):
    with pytest.raises(DeviceUnreachable, match=f"^{why}"):
        transport_of(serial, parse_attached(LISTING))


SERIALS = st.text("device0.:-", min_size=1, max_size=30)
STATES = st.sampled_from(["device", "offline", "unauthorized", "recovery", "no permissions"])


@given(st.lists(st.builds(Attached, SERIALS, STATES, st.integers(1, 2**63)), max_size=5))
def test_every_row_is_read_back(rows):
    listing = "".join(f"{r.serial:22} {r.state} device:x transport_id:{r.transport_id}\n" for r in rows)
    assert parse_attached(listing) == rows


def test_an_indented_line_is_not_a_device():
    assert parse_attached("  R58 device transport_id:4\n") == []
