"""`adbgate agent status`"""

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.session_checks import agent_status
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.arguments import RefusingParser
from adbgate_cli.tree.active import root_here


def run(args: list[str]) -> int:
    RefusingParser(
        prog="adbgate agent status",
        description="Says whether the work of this tree's latest agent session is verified.",
        epilog="Exit status: 0 for AGENT VERIFIED or UNCHANGED, 1 for UNVERIFIED, 2 when it is refused.",
    ).parse_args(args)
    root = root_here()
    try:
        found = agent_status(root, LatestSession.load(SessionState(root, "")))
    except OSError as error:
        raise Refused(f"cannot read {error.filename}: {error.strerror}") from None
    say(*found.lines)
    return found.exit_code
