"""Picks the sub-command. Each is a module with `run(args) -> int`, imported only when it is chosen."""

import sys
from importlib import import_module

from adbgate.version import __version__

COMMANDS = {
    "verify": "run a suite on a device, and end in RESULT PASS, FAIL or INCOMPLETE",
    "gate": "check stored reports again, and give one verdict for a build",
    "compare": "say what changed between two reports",
    "summary": "print a report as Markdown, for a CI job",
    "doctor": "say what stands between this host and a verdict",
    "lint": "check a spec, with no device",
    "init": "draft a spec from a device",
    "snapshot": "record what a device has now, for `init --snapshot`",
    "profiles": "list the bundled fake devices",
    "fake": "serve a fake device on a loopback port, for the real adb client",
}

INTERRUPTED = 130


def usage() -> str:
    rows = "".join(f"  {name:<10} {text}\n" for name, text in COMMANDS.items())
    return (
        "usage: adbgate COMMAND [ARGUMENTS]\n\n"
        "Asks an Android device over ADB whether your change works.\n\n"
        f"commands:\n{rows}\n"
        "`adbgate COMMAND --help` says more. `adbgate --version` prints the version.\n"
    )


def main() -> int:
    name, *args = sys.argv[1:] or [""]
    if name == "--version" or (name in COMMANDS and args == ["--version"]):
        print(f"adbgate {__version__}")
        return 0
    if name in ("-h", "--help"):
        print(usage(), end="")
        return 0
    if name not in COMMANDS:
        print(f"adbgate: no command {name!r}\n" * bool(name) + usage(), end="", file=sys.stderr)
        return 2
    try:
        status: int = import_module(f"adbgate_cli.{name}").run(args)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        from adbgate.errors import Refused
        from adbgate.reports.publish import refuse

        if not isinstance(error, Refused):
            raise
        return refuse(str(error))
    return status
