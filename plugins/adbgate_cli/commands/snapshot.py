"""`adbgate snapshot`"""

from adbgate_cli.drafting.snapshot import take_snapshot
from adbgate_cli.drafting.to_file import parser_for, write_from_device


def run(args: list[str]) -> int:
    parser = parser_for("snapshot", "Records what a device has now, for `adbgate init --snapshot=FILE`.")
    parser.add_argument("file", metavar="FILE", help="a new JSON file, or - for stdout")
    given = parser.parse_args(args)
    return write_from_device(
        "adbgate snapshot FILE", given, lambda device: take_snapshot(device.probe).text()
    )
