"""`adbgate snapshot`"""

from adbgate.session.probe import Probe
from adbgate_cli.drafting.one_look import look_and_write, parser_for
from adbgate_cli.drafting.snapshot import take_snapshot


def run(args: list[str]) -> int:
    parser = parser_for("snapshot", "Records what a device has now, for `adbgate init --snapshot=FILE`.")
    parser.add_argument("file", metavar="FILE", help="a new JSON file, or - for stdout")
    return look_and_write(
        "adbgate snapshot FILE",
        parser.parse_args(args),
        lambda watch: take_snapshot(Probe(watch.session, watch.current)).text(),
    )
