"""Picks the sub-command, and imports only that one."""

import os
import sys
from contextlib import suppress
from importlib import import_module

from adbgate.version import __version__

COMMANDS = {
    "verify": "run a suite on a device, and end in RESULT PASS, FAIL or INCOMPLETE",
    "lint": "check a spec or a release policy, with no device",
    "init": "draft a spec from a live device",
    "snapshot": "note what a device has, for a later `init`",
    "gate": "check stored reports again, and give one verdict for a build or a release",
    "history": "show checks, crashes and measurements across the builds of stored reports",
    "compare": "say what changed between two reports",
    "summary": "print a report as Markdown, for a CI job's summary",
    "handoff": "pack a report, and all that it takes to repeat the run, in one zip",
    "feature": "build, deploy and verify a feature in a source tree",
    "agent": "hold a coding agent to the verdict",
    "restore": "put back the values that a killed run left on a device",
    "doctor": "say what stands between this host and a verdict",
    "suites": "list the bundled suites",
    "profiles": "list the bundled fake devices",
    "fake": "serve a fake device on a loopback port, for the real adb client",
}

INTERRUPTED = 130


def dispatch(group: str, commands: dict[str, str], words: list[str]) -> int:
    """Run the command that `words` name. `group` is empty, or a command that has commands of its own."""
    program = f"adbgate {group}".rstrip()
    rows = "".join(f"  {name:<10} {text}\n" for name, text in commands.items())
    usage = (
        f"usage: {program} COMMAND [ARGUMENTS]\n\ncommands:\n{rows}\n`{program} COMMAND --help` says more.\n"
    )
    if not group:
        usage += "To see a run with no device, try `adbgate verify --fake-device=healthy`.\n"
    name, *args = words or [""]
    if name == "--version" or (name in commands and args == ["--version"]):
        print(f"adbgate {__version__}")
        return 0
    if name in ("-h", "--help"):
        print(usage, end="")
        return 0
    if name not in commands:
        from adbgate._util.nearest import nearest

        advice = "".join(f"; did you mean {close}?" for close in nearest(name, commands, most=1))
        print(f"{program}: no command {name!r}{advice}\n{usage}" if name else usage, end="", file=sys.stderr)
        return 2
    module = import_module(".".join(filter(None, ("adbgate_cli.commands", group, name))))
    status: int = dispatch(name, module.COMMANDS, args) if hasattr(module, "COMMANDS") else module.run(args)
    return status


def main() -> int:
    """Run the command line, and return the exit status."""
    if sys.argv[1:3] == ["agent", "hook"]:
        # An agent carries on when its hook crashes, so nothing that may be broken can stop it from starting.
        with suppress(Exception):
            from adbgate._util import console

            console.make_streams_safe()
        return dispatch("", COMMANDS, sys.argv[1:])

    from adbgate._util.console import final_status, make_streams_safe

    make_streams_safe()
    return final_status(_run(sys.argv[1:]))


def _run(words: list[str]) -> int:
    """Run a command, and turn an interrupt or a refusal into its exit status."""
    from adbgate._util.console import refuse
    from adbgate._util.refusal import FOLDER_IS_GONE, Refused, has_working_folder

    process = os.getpid()
    try:
        return dispatch("", COMMANDS, words)
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as ending:
        # argparse ends so after --help. So does a verification's child, whose status is for its parent.
        if ending.code or os.getpid() != process:
            raise
        return 0
    except (Refused, OSError) as error:
        return refuse(str(error) if has_working_folder() else f"{FOLDER_IS_GONE}: `cd` to one that exists")
