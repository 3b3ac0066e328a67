"""`adbgate agent run`"""

import argparse
import shlex
import sys

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate_cli.agent.hosts import HOSTS
from adbgate_cli.agent.launching import become, find_program, has_hooks, instructions_linked
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.repos import all_ok, check_repos


def run(args: list[str]) -> int:
    given, passed = _parse(args)
    host = HOSTS[given.agent]
    # In a real start, standard output belongs to the agent.
    out = sys.stdout if given.dry_run else sys.stderr
    feature = feature_here()
    say(f"Feature: {feature.name}", to=out)
    if (feature.root / ".repo").is_dir():
        rows = check_repos(feature)
        for row in rows:
            say(str(row), to=out)
        if not all_ok(rows):
            listing = f"features/{feature.name}/repos.tsv"
            say(f"adbgate: {host.program} not started: {listing} needs rows that are all OK", to=sys.stderr)
            return 1
    program = find_program(host)
    if not program and not given.dry_run:
        raise Refused(f"{host.program} is not on PATH")
    if not program:
        say(f"Warning: {host.program} is not on PATH, so a real start would be refused.", to=sys.stderr)
    if not has_hooks(feature.root, host):
        advice = f"run `adbgate agent install {host.program}`"
        say(
            f"Warning: adbgate's hooks in {host.settings} are missing or cannot run: {advice}.", to=sys.stderr
        )
    with instructions_linked(feature, host) as target:
        say(f"Linked: {host.instructions} -> {target}", to=out)
        if program and not given.dry_run:
            become(program, passed, feature.root)
    say(f"Would run in {feature.root}: {shlex.join([program or host.program, *passed])}", to=out)
    return 0


def _parse(args: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="adbgate agent run",
        usage="%(prog)s {codex,claude} [--dry-run] [--] [ARGS ...]",
        description="Checks the active feature's repositories, links its instructions into the tree's root,"
        " and starts the agent there. ARGS go to the agent as they are.",
        epilog="Exit status: the agent's own; 1 when a repository is not OK; 2 when the start is refused.",
        allow_abbrev=False,
    )
    parser.add_argument("agent", choices=HOSTS)
    parser.add_argument("--dry-run", action="store_true", help="do all but the start; the link does change")
    end = next((at + 1 for at, word in enumerate(args) if word in HOSTS), len(args))
    while end < len(args) and args[end] in ("--dry-run", "-h", "--help"):
        end += 1
    passed = args[end:]
    return parser.parse_args(args[:end]), passed[1:] if passed[:1] == ["--"] else passed
