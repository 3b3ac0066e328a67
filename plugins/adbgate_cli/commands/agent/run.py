"""`adbgate agent run`"""

import argparse
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.writing import replace_link
from adbgate_cli.agent import settings
from adbgate_cli.agent.hosts import HOSTS, Host
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.repos import check_repos, faults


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
        if faults(rows):
            listing = f"features/{feature.name}/repos.tsv"
            say(f"adbgate: {host.program} not started: {listing} needs rows that are all OK", to=sys.stderr)
            return 1
    if program := shutil.which(host.program):
        # The folder changes before the start, and PATH may have relative entries.
        program = str(Path(program).absolute())
    elif given.dry_run:
        say(f"Warning: {host.program} is not on PATH, so a real start would be refused.", to=sys.stderr)
    else:
        raise Refused(f"{host.program} is not on PATH")
    if not _has_hooks(feature.root, host):
        advice = f"run `adbgate agent install {host.program}`"
        say(
            f"Warning: adbgate's hooks in {host.settings} are missing or cannot run: {advice}.", to=sys.stderr
        )
    with _instructions_linked(feature, host) as target:
        say(f"Linked: {host.instructions} -> {target}", to=out)
        if program and not given.dry_run:
            _become(program, passed, feature.root)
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


def _has_hooks(root: Path, host: Host) -> bool:
    path = root / host.settings
    try:
        found = settings.parse(path.read_bytes() if path.is_file() else b"")
    except (OSError, ValueError):
        return False
    return all(any(map(shutil.which, settings.hook_programs(found, event))) for event in settings.MATCHERS)


@contextmanager
def _instructions_linked(feature: Feature, host: Host) -> Iterator[str]:
    """Gives the link's new target. If the block fails, the old link comes back."""
    link = feature.root / host.instructions
    names = [name for name in (host.instructions, "AGENTS.md") if os.path.isfile(feature.folder / name)]
    if not names:
        raise Refused(f"features/{feature.name}/AGENTS.md is missing: write the feature's instructions there")
    target = f"features/{feature.name}/{names[0]}"
    if os.path.lexists(link) and not link.is_symlink():
        raise Refused(visible(f"{link} is not a link, so it stays: move what it holds into {target}"))
    try:
        old = os.readlink(link) if link.is_symlink() else None
        if old != target:
            replace_link(link, target)
    except OSError as error:
        raise Refused(visible(f"cannot link {link} to {target}: {error.strerror}")) from None
    try:
        yield target
    except BaseException:
        with suppress(OSError):
            if old is None:
                link.unlink()
            else:
                replace_link(link, old)
        raise


def _become(program: str, args: list[str], root: Path) -> NoReturn:
    # Python ignores these two, and an ignored signal stays ignored in all that the agent runs.
    before = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGPIPE, signal.SIGXFSZ)}
    try:
        os.chdir(root)
        os.execve(program, [program, *args], {**os.environ, "PWD": str(root)})
    except OSError as error:
        for number, handler in before.items():
            signal.signal(number, handler)
        raise Refused(visible(f"cannot start {program}: {error.strerror}")) from None
