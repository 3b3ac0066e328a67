"""Holds a session to its feature, and changed sources to a real device's PASS, whatever the agent said."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.stored import sha256_of
from adbgate._util.text import shorten
from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.tree.active import active_feature
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.lessons import PREFACE, recurring
from adbgate_cli.tree.records import Sources, Verified
from adbgate_cli.tree.repos import check_repos, faults
from adbgate_cli.tree.sources import changed, sources_of

STEPS = (
    "Run `adbgate feature build`, then `adbgate feature deploy --serial=SERIAL`, "
    "then `adbgate feature verify --serial=SERIAL`."
)

_NO_HOOKS = (
    "adbgate's hooks never fired. They are not installed, not trusted or disabled, or the agent was started"
    " in a subfolder: run `adbgate agent install`, and start the agent with `adbgate agent run`."
)


def start_session(root: Path, state: SessionState, *, fresh: bool) -> str:
    """Save the session's feature and sources, and return the briefing for the agent."""
    state.clear_old()
    start = None if fresh else state.read_start()
    if start:
        name = start[0]
    else:
        feature = active_feature(root)
        name = feature.name
        # A session that goes on with no saved start may have edited already: the present is not its start.
        sources = sources_of(feature) if fresh else None
        state.save_start(name, sources)
        LatestSession.begin(state, name, sources, hooks_fired=True)
    LatestSession.note_hook(state)
    briefing = f"The feature is {name}. A change to its sources needs a real device's PASS. {STEPS}"
    with suppress(Refused):
        lessons = "".join(f"\n- {lesson}" for lesson in recurring(Feature(root, name)))
        if lessons:
            briefing += f"\nThese failures keep coming back. {PREFACE}{lessons}"
    return briefing


def check_prompt(root: Path, state: SessionState) -> None:
    """Raise Refused if the feature, or a repository's branch, has changed since the session's start."""
    feature, _ = _same_feature(root, state)
    _require_branches(feature)


def check_stop(root: Path, state: SessionState) -> None:
    """Raise Refused if the session changed the sources, and no real device has passed them."""
    feature, start = _same_feature(root, state)
    present = sources_of(feature)
    why = why_unverified(feature, start, present)
    LatestSession.note_hook(state, present if why else None)
    if why:
        _require_branches(feature)  # Or the first of the steps would be refused.
        raise Refused(f"{why}. {STEPS}")


def why_unverified(feature: Feature, start: Sources | None, present: Sources) -> str:
    """Return why the work is unverified, or "" if the sources are as at the start or have passed."""
    lack = None if present == start else lack_of_proof(feature, present)
    if not lack:
        return ""
    if start is None:
        return f"The sources at this session's start are not known, and {lack}"
    return f"The sources changed in {_listed(changed(start, present))}, and {lack}"


def _same_feature(root: Path, state: SessionState) -> tuple[Feature, Sources | None]:
    """Return the session's feature and first sources, or raise Refused if the tree is on another."""
    start = state.read_start()
    if not start:
        raise Refused("No feature was noted when this session started. Start a new session.")
    name, sources = start
    feature = active_feature(root)
    if feature.name != name:
        raise Refused(
            f"This session started on the feature {name}, but the tree is now on {feature.name}. "
            "Switch back, or start a new session."
        )
    return feature, sources


def _require_branches(feature: Feature) -> None:
    wrong = "; ".join(faults(check_repos(feature)))
    if wrong:
        raise Refused(
            f"Not every repository is on the branch {feature.name}: {shorten(wrong, 1000)}. "
            "`adbgate feature repos` lists them."
        )


def lack_of_proof(feature: Feature, present: Sources) -> str | None:
    """Return why these sources have no real device's PASS, or None if they have one."""
    verified = Verified.load(feature)
    if verified is None:
        return "no real device has passed them"
    if verified.sources != present:
        return f"the last PASS is of other sources in {_listed(changed(verified.sources, present))}"
    path = feature.root / verified.report / "evidence.json"
    with suppress(OSError):
        if sha256_of(path) == verified.evidence_sha256:
            return None
    # Any other file has its verdict worked out again. That loads pydantic, which triples the hook's time.
    from adbgate.reports.stored_report import read_report

    try:
        evidence = read_report(path)
    except Refused:
        return f"{path} is missing or damaged"
    if evidence.result == "PASS" and evidence.source == "device":
        return None
    return f"{path} is not a real device's PASS"


def _listed(repositories: list[str]) -> str:
    return shorten(", ".join(repositories), 500)


class AgentStatus(NamedTuple):
    result: str
    why: str

    @property
    def exit_code(self) -> int:
        return 1 if self.result == "UNVERIFIED" else 0

    @property
    def lines(self) -> tuple[str, str]:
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
