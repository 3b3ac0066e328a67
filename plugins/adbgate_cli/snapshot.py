"""`adbgate snapshot`"""

from adbgate.drafting.snapshot import take_snapshot
from adbgate.probe import Probe
from adbgate_cli.one_look import look_and_write, parser_for


def run(args: list[str]) -> int:
    parser = parser_for("snapshot", "Records what a device has now, for `adbgate init --snapshot=FILE`.")
    parser.add_argument("file", metavar="FILE", help="a new JSON file, or - for stdout")
    return look_and_write(
        "adbgate snapshot FILE",
        parser.parse_args(args),
        lambda watch: take_snapshot(Probe(watch.session, watch.current)).text(),
    )
