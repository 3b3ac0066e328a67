"""Runs an agent in the root of a tree, and waits for it."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from adbgate._util.writing import replace_files
from adbgate_cli.agent import hook_settings
from adbgate_cli.agent.hosts import Host
from adbgate_cli.tree import git

_NO_REPOSITORY = "--skip-git-repo-check"
_STARTUP = ".adbgate/bin/path.sh"
_USERS_STARTUP = "ADBGATE_USER_BASH_ENV"
"""Holds the user's own BASH_ENV. It is not written into our file, which all of a tree's agents share."""


def arguments_for(host: Host, given: list[str], root: Path) -> list[str]:
    """Return the agent's arguments. `codex exec` needs a flag to run in a root that is no git repository."""
    at = next((at for at, word in enumerate(given) if word in ("exec", "e")), None)
    if host.program != "codex" or at is None or _NO_REPOSITORY in given or git.is_repository(root):
        return given
    return [*given[: at + 1], _NO_REPOSITORY, *given[at + 1 :]]


def environment_for(root: Path) -> dict[str, str]:
    """Return an environment with this adbgate on PATH, also by BASH_ENV: a login shell may reset PATH."""
    folder = (root / _STARTUP).parent
    folder.mkdir(parents=True, exist_ok=True)
    theirs = os.environ.get("BASH_ENV", "")
    if theirs.endswith(_STARTUP):  # Another `agent run` started this one.
        theirs = os.environ.get(_USERS_STARTUP, "")
    startup = f'[ ! -e "${{{_USERS_STARTUP}-}}" ] || . "${_USERS_STARTUP}"\n'
    startup += f"command -v adbgate >/dev/null || PATH={shlex.quote(str(folder))}:$PATH\n"
    program = f'#!/bin/sh\nexec {shlex.join(hook_settings.this_adbgate())} "$@"\n'
    replace_files(folder, {"adbgate": program, "path.sh": startup})
    (folder / "adbgate").chmod(0o755)
    path = os.pathsep.join([str(folder), os.environ.get("PATH", os.defpath)])
    ours = {"PWD": str(root), "PATH": path, "BASH_ENV": str(root / _STARTUP)}
    # bash expands the variables in BASH_ENV, and a `~`.
    return {**os.environ, **ours, _USERS_STARTUP: os.path.expanduser(os.path.expandvars(theirs))}


def start(command: Sequence[str], root: Path) -> "subprocess.Popen[bytes]":
    # Left ignored by whatever started adbgate, it would discard the agent's status.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return subprocess.Popen(command, cwd=root, env=environment_for(root), close_fds=False)


def wait_for(agent: "subprocess.Popen[bytes]") -> int:
    """Wait for the agent, and return its exit status as a shell would."""
    # A terminal sends these two to the agent as well, which decides what they mean.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: agent.send_signal(number))
    status = agent.wait()
    return status if status >= 0 else 128 - status
