"""Whether an agent's work is verified. It is judged from the tree, whatever the agent said."""

from pathlib import Path
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.session_checks import STEPS, lack_of_proof, why_unverified
from adbgate_cli.tree.active import active_feature
from adbgate_cli.tree.sources import sources_of

_NO_HOOKS = (
    "adbgate's hooks never fired. They are not installed, not trusted or disabled, or the agent was started"
    " in a subfolder: run `adbgate agent install`, and start the agent with `adbgate agent run`."
)


class AgentStatus(NamedTuple):
    """The result, VERIFIED, UNCHANGED or UNVERIFIED, and the sentence that explains it."""

    result: str
    why: str

    @property
    def exit_code(self) -> int:
        """Return 1 for UNVERIFIED, and otherwise 0."""
        return 1 if self.result == "UNVERIFIED" else 0

    @property
    def lines(self) -> tuple[str, str]:
        """Return the lines to print."""
        return self.why, f"AGENT {self.result}"


def agent_status(root: Path, latest: LatestSession | None) -> AgentStatus:
    """Judge the latest session's work by the tree as it is now."""
    if latest is None or not latest.hooks_fired:
        return AgentStatus("UNVERIFIED", _NO_HOOKS)
    try:
        feature = active_feature(root)
        if feature.name != latest.feature:
            raise Refused(
                f"The agent started on the feature {latest.feature}, and the tree is on {feature.name}."
            )
        present = sources_of(feature)
        if not lack_of_proof(feature, present):
            return AgentStatus("VERIFIED", f"A real device has passed the present sources of {feature.name}.")
        why = why_unverified(feature, latest.sources, present)
        if why:
            raise Refused(f"{why}. {STEPS}")
    except Refused as error:
        return AgentStatus("UNVERIFIED", str(error))
    return AgentStatus("UNCHANGED", f"The sources of {feature.name} are as they were when the agent started.")
