"""Whether an agent's work is verified. It is judged from the tree, whatever the agent said."""

from pathlib import Path
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate_cli.agent.latest import Latest
from adbgate_cli.agent.session_checks import STEPS, lack_of_proof, why_unverified
from adbgate_cli.tree.active import active_feature
from adbgate_cli.tree.sources import sources_of

_NO_HOOKS = (
    "adbgate's hooks never fired. They are not installed, not trusted or disabled, or the agent was started"
    " in a subfolder: run `adbgate agent install`, and start the agent with `adbgate agent run`."
)


class Standing(NamedTuple):
    word: str
    why: str

    @property
    def exit_code(self) -> int:
        return 1 if self.word == "UNVERIFIED" else 0

    @property
    def lines(self) -> tuple[str, str]:
        return self.why, f"AGENT {self.word}"


def standing(root: Path, latest: Latest | None) -> Standing:
    if latest is None or not latest.hooks_fired:
        return Standing("UNVERIFIED", _NO_HOOKS)
    try:
        if (feature := active_feature(root)).name != latest.feature:
            raise Refused(
                f"The agent started on the feature {latest.feature}, and the tree is on {feature.name}."
            )
        present = sources_of(feature)
        if not lack_of_proof(feature, present):
            return Standing("VERIFIED", f"A real device has passed the present sources of {feature.name}.")
        if why := why_unverified(feature, latest.sources, present):
            raise Refused(f"{why}. {STEPS}")
    except Refused as error:
        return Standing("UNVERIFIED", str(error))
    return Standing("UNCHANGED", f"The sources of {feature.name} are as they were when the agent started.")
