"""`adbgate feature repos`"""

import sys

from adbgate._util.console import say
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.commands.feature import add_feature_option
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.repos import check_repos, faults


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate feature repos",
        description="Says of each row of the active feature's repos.tsv: OK, MISSING, DRIFT or INVALID.",
        epilog="Exit status: 0 when there is a row and every row is OK; otherwise 1; "
        "2 when the tree, the feature or its repos.tsv cannot be read.",
    )
    add_feature_option(parser)
    feature = feature_here(parser.parse_args(args).feature)
    rows = check_repos(feature)
    say(*map(str, rows))
    if not rows:
        say(f"adbgate: features/{feature.name}/repos.tsv lists no repository", to=sys.stderr)
    return 1 if faults(rows) else 0
