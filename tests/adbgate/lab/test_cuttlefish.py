import pytest

from adbgate._util.refusal import Refused
from adbgate.adb.address import Server
from adbgate.lab.cuttlefish import parse_fleet


@pytest.mark.parametrize("port", [b"1e999", b"NaN", b'"x"', b"[1]"])
def test_a_port_that_is_no_number_is_refused(port):
    instance = b'{"instance_name": "1", "status": "Running", "adb_port": %b}' % port
    listing = b'{"groups": [{"group_name": "g", "instances": [%b]}]}' % instance
    with pytest.raises(Refused, match="did not print a list of groups"):
        parse_fleet(listing, "g", Server("never.invalid", 1))


@pytest.mark.parametrize(
    ("folder", "serial"),
    [
        (b"instances/cvd-3", "127.0.0.1:6522"),
        (b"cuttlefish_runtime.3", "127.0.0.1:6522"),
        (b"other.3", "g/c"),
    ],
)
def test_a_stopped_instances_folder_gives_its_port(folder, serial):
    instance = b'{"instance_name": "c", "status": "Stopped", "instance_dir": "/home/%b"}' % folder
    listing = b'{"groups": [{"group_name": "g", "instances": [%b]}]}' % instance
    assert [target.serial for target in parse_fleet(listing, "g", Server("never.invalid", 1))] == [serial]
