"""`adbgate lint`"""

import sys
from datetime import UTC, datetime
from pathlib import Path

from adbgate._util.console import refuse, say, write
from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate.history.release import policy
from adbgate.reports.wording import warnings_about
from adbgate.spec.loading import load_spec
from adbgate.spec.reader import json_schema
from adbgate_cli.arguments import RefusingParser


def run(args: list[str]) -> int:
    description = (
        "Checks specs, waiver files and release policies, with no device. Exits 2 if one has a mistake."
    )
    parser = RefusingParser(prog="adbgate lint", description=description)
    parser.add_argument("specs", metavar="FILE", nargs="*", type=Path, help="a TOML file to check")
    parser.add_argument(
        "--schema",
        nargs="?",
        const="spec",
        choices=("spec", "policy"),
        help="print the JSON Schema of a spec, or of a policy, for editors",
    )
    given = parser.parse_args(args)
    if bool(given.schema) == bool(given.specs):
        parser.error("give either FILE or --schema")
    if given.schema:
        write(sys.stdout, policy.json_schema() if given.schema == "policy" else json_schema())
    return max(map(_lint, given.specs), default=0)


def _lint(path: Path) -> int:
    try:
        if policy.is_policy(path):
            say(f"{path}: OK, {len(policy.load_policy(path, datetime.now(UTC))[1])} cell(s)")
            return 0
        spec = load_spec(path)
    except Refused as error:
        return refuse(str(error))
    if not (spec.checks or spec.waivers):
        return refuse(f"{path}: holds no check: add a table such as [[service]], or use `adbgate init`")
    for file in spec.empty_includes:
        return refuse(f"{path}: include: {file.name} holds no check: fill it, or take it out")
    today = datetime.now(UTC).date().isoformat()
    names = {name for check in spec.checks if not check.is_action for name in (check.name, check.id)}
    for place, table in spec.waivers.items():
        waiver = table.as_waiver(f"{path}: warning: [[waiver]] {place}", from_option=False)
        if names and waiver.known_failure and waiver.known_failure not in names:
            say(visible(f"{waiver.id} names {waiver.known_failure}, which is no check of this spec"))
        if waiver.expired_on(today):
            say(f"{waiver.id} expired on {waiver.expires}, and waives nothing")
        for warning in warnings_about(waiver, today):
            say(warning)
    actions = sum(check.is_action for check in spec.checks)
    counts = f"{len(spec.checks) - actions} check(s)" + (f", {actions} action(s)" if actions else "")
    replaced = ", ".join(check.id for check in spec.checks if check.replaces)
    say(
        f"{path}: OK, {counts} and {len(spec.waivers)} waiver(s)" + (replaced and f"; it replaces {replaced}")
    )
    return 0
