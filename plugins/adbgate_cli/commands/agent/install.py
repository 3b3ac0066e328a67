"""`adbgate agent install`"""

import shlex
import shutil

from adbgate._util.console import say
from adbgate._util.refusal import CODEX_SETTING
from adbgate_cli.agent import hook_settings
from adbgate_cli.agent.hosts import HOSTS
from adbgate_cli.agent.install import install
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.tree.active import root_here


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate agent install",
        description="Adds adbgate's hooks and its skills to the root of this source tree."
        " Your own settings, hooks and edited skills stay. Run it again after moving or upgrading adbgate.",
        epilog="Exit status: 0 when they are in place, 2 when a file is refused.",
    )
    parser.add_argument("agent", choices=HOSTS, help="the agent to set up")
    host = HOSTS[parser.parse_args(args).agent]
    root = root_here()
    adbgate = hook_settings.this_adbgate()
    remaining = [host.trust]
    if host.program == "codex":
        remaining.append(f"{CODEX_SETTING}. Without it, Codex's sandbox keeps adbgate from every device")
    say(f"Tree: {root}")
    for change in install(root, host, adbgate):
        linked = f" -> {change.target}" if change.target != root / change.name else ""
        edited = " (edited: delete it and install again for adbgate's text)" if change.new is None else ""
        say(f"{change.outcome:<9}  {change.name}{linked}{edited}")
        if change.name == host.settings and change.new:
            for entry in hook_settings.replaced_entries(change.old or b"", change.new):
                say(f"{'':<9}  in place of {entry}")
            if hook_settings.parse(change.new).get("disableAllHooks"):
                remaining.append(f"remove disableAllHooks from {host.settings}. No hook runs while it is set")
    if not shutil.which("adbgate"):
        remaining.append(
            f"put adbgate on PATH, or use `adbgate agent run`, which does. It is {shlex.join(adbgate)}"
        )
    for step in remaining:
        say(f"To do: {step}.")
    say(f"Start the agent with `adbgate agent run {host.program}`.")
    return 0
