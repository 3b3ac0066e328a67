"""`adbgate agent run`"""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate._util.text import visible
from adbgate._util.writing import replace_link
from adbgate_cli.agent import hook_settings
from adbgate_cli.agent.hosts import HOSTS, Host
from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.launching import arguments_for, start, wait_for
from adbgate_cli.agent.session_checks import LAUNCHED, AgentStatus, agent_status, changed_work
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.agent.work import Work
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.tree.active import feature_here
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.repos import check_repos, faults
from adbgate_cli.tree.sources import sources_of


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
    program = shutil.which(host.program)
    if program:
        # The folder changes before the start, and PATH may have relative entries.
        program = str(Path(program).absolute())
    elif given.dry_run:
        say(f"Warning: {host.program} is not on PATH, so a real start would be refused.", to=sys.stderr)
    else:
        raise Refused(f"{host.program} is not on PATH")
    if not _has_hooks(feature.root, host):
        why = f"adbgate's hooks in {host.settings} are missing or cannot run"
        say(f"Warning: {why}: run `adbgate agent install {host.program}`.", to=sys.stderr)
    command = [program or host.program, *arguments_for(host, passed, feature.root)]
    try:
        with _instructions_linked(feature, host, out) as target:
            say(f"Linked: {host.instructions} -> {target}", to=out)
            if given.dry_run:
                say(f"Would run in {feature.root}: {shlex.join(command)}", to=out)
                return 0
            # Asking for the agent's help or version is no session.
            begun = None
            if passed[:1] not in (["--help"], ["-h"], ["--version"]):
                begun = _begin(feature)
            agent = start(command, feature.root)
    except OSError as error:
        raise Refused(visible(f"cannot start {command[0]}: {error.strerror}")) from None
    status = wait_for(agent)
    if begun is None:
        return status
    found = _end(feature, begun)
    say(*found.lines, to=sys.stderr)
    return status or found.exit_code


def _begin(feature: Feature) -> LatestSession:
    """Note the tree as the agent gets it."""
    work = None
    with suppress(Refused):  # The first hook says why.
        work = Work.begin(feature, sources_of(feature), anew=os.environ.get(LAUNCHED) != feature.name)
        os.environ[LAUNCHED] = feature.name
    return LatestSession.begin(SessionState(feature.root, ""), feature, work, hooks_fired=False)


def _end(feature: Feature, begun: LatestSession) -> AgentStatus:
    """Judge the work since the agent's start, however many sessions it has begun since."""
    try:
        state = SessionState(feature.root, "")
        noted = LatestSession.load(state)
        latest = replace(begun, hooks_fired=noted is not None and noted.hooks_fired)
        status = agent_status(feature.root, latest)
        left = changed_work(feature, begun.sources) if status.exit_code else None
        replace(latest, unverified=left).save(state)
    except (Refused, OSError) as error:
        return AgentStatus("UNVERIFIED", f"The session's notes cannot be used: {error}")
    return status


def _parse(args: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Return adbgate's own options, and the arguments that go to the agent."""
    parser = RefusingParser(
        prog="adbgate agent run",
        usage="%(prog)s {codex,claude} [--dry-run] [--] [ARGS ...]",
        description="Checks the active feature's repositories, links its instructions into the tree's root,"
        " and starts the agent there. ARGS go to the agent as they are.",
        epilog="Exit status: the agent's own, unless that is 0 and its work is UNVERIFIED; then 1, as when a"
        " repository is not OK. 2 when the start is refused.",
    )
    parser.add_argument("agent", choices=HOSTS, help="the agent to start")
    parser.add_argument("--dry-run", action="store_true", help="do all but the start; the link does change")
    end = next((at + 1 for at, word in enumerate(args) if word in HOSTS), len(args))
    while end < len(args) and args[end] in ("--dry-run", "-h", "--help"):
        end += 1
    passed = args[end:]
    return parser.parse_args(args[:end]), passed[1:] if passed[:1] == ["--"] else passed


def _has_hooks(root: Path, host: Host) -> bool:
    path = root / host.settings
    try:
        found = hook_settings.parse(path.read_bytes() if path.is_file() else b"")
    except (OSError, ValueError):
        return False
    return all(
        any(map(shutil.which, hook_settings.hook_programs(found, event))) for event in hook_settings.MATCHERS
    )


@contextmanager
def _instructions_linked(feature: Feature, host: Host, out: TextIO) -> Iterator[str]:
    """Link the feature's instructions into the root, and yield the target. A failure undoes the link."""
    link = feature.root / host.instructions
    names = [name for name in (host.instructions, "AGENTS.md") if os.path.isfile(feature.folder / name)]
    if not names:
        raise Refused(f"features/{feature.name}/AGENTS.md is missing: write the feature's instructions there")
    target = f"features/{feature.name}/{names[0]}"
    if os.path.lexists(link) and not link.is_symlink():
        raise Refused(visible(f"{link} is not a link, so it stays: move what it holds into {target}"))
    try:
        old = os.readlink(link) if link.is_symlink() else None
        if old is not None and old != target:
            back = shlex.join(["ln", "-sfn", "--", old, str(link)])
            say(f"Replacing: {host.instructions} led to {old}. To get that back: {back}", to=out)
        if old != target:
            replace_link(link, target)
    except OSError as error:
        raise Refused(visible(f"cannot link {link} to {target}: {error.strerror}")) from None
    try:
        if not os.path.isfile(link):
            raise Refused(
                f"{target} leads back to the root's {host.instructions}: link it to the file itself"
            )
        yield target
    except BaseException:
        with suppress(OSError):
            if old is None:
                link.unlink()
            else:
                replace_link(link, old)
        raise
