"""Holds a session to its feature, and changed sources to a real device's PASS, whatever the agent said."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from adbgate._util.refusal import Refused
from adbgate._util.text import shorten, some_of
from adbgate_cli.agent.latest import LatestSession
from adbgate_cli.agent.session_state import SessionState
from adbgate_cli.agent.work import Work
from adbgate_cli.tree.active import active_feature
from adbgate_cli.tree.layout import Feature
from adbgate_cli.tree.lessons import PREFACE, recurring
from adbgate_cli.tree.mark import lack_of_proof
from adbgate_cli.tree.repos import check_repos, faults
from adbgate_cli.tree.sources import sources_of
from adbgate_cli.tree.unlisted import look_at_unlisted

LAUNCHED = "ADBGATE_AGENT_RUN"
"""`agent run` sets it to the feature's name: the work began then, however many sessions the agent starts."""
STEPS = (
    "Run `adbgate feature build`, then `adbgate feature deploy --serial=SERIAL`, "
    "then `adbgate feature verify --serial=SERIAL`."
)

_NO_HOOKS = (
    "adbgate's hooks never fired. They are not installed, not trusted or disabled, or the agent was started"
    " in a subfolder: run `adbgate agent install`, and start the agent with `adbgate agent run`."
)


class AgentStatus(NamedTuple):
    result: Literal["VERIFIED", "UNCHANGED", "UNVERIFIED"]
    why: str
    notes: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return 1 if self.result == "UNVERIFIED" else 0

    @property
    def lines(self) -> list[str]:
        return [*(f"note: {note}" for note in self.notes), self.why, f"AGENT {self.result}"]


def start_session(root: Path, state: SessionState, source: object) -> str:
    """Save the session's feature and sources, and return the briefing. `source` is the event's."""
    state.clear_old()
    fresh = source in ("startup", "clear")
    start = None if fresh else state.read_start()
    if start:
        name = start[0]
    else:
        feature = active_feature(root)
        name = feature.name
        anew = source == "startup" and os.environ.get(LAUNCHED) != name
        # A session that goes on with no saved start may have edited already: the present is not its start.
        work = Work.begin(feature, sources_of(feature), anew=anew) if fresh else None
        state.save_start(name, work)
        LatestSession.begin(state, feature, work, hooks_fired=True)
    LatestSession.note_hook(state)
    briefing = f"The feature is {name}. A change to its sources or checks needs a real device's PASS. {STEPS}"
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
    """Raise Refused if the session changed the tree, and no real device has passed it as it is now."""
    feature, start = _same_feature(root, state)
    status = _judge(feature, start)
    LatestSession.note_hook(state, changed_work(feature, start) if status.exit_code else None)
    if status.exit_code:
        _require_branches(feature)  # Or the first of the steps would be refused.
        raise Refused(status.why)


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
        return _judge(feature, latest.sources)
    except Refused as error:
        return AgentStatus("UNVERIFIED", str(error))


def changed_work(feature: Feature, start: Work | None) -> Work | None:
    """Return the work as it is now, or None if it is as at `start` or cannot be read."""
    with suppress(Refused):
        present = sources_of(feature)
        if start is None or start.changed_since(feature, present):
            return Work.now(feature, present)
    return None


def _judge(feature: Feature, start: Work | None) -> AgentStatus:
    """Look at the whole tree, and say how the work since `start` stands."""
    present = sources_of(feature)
    unlisted = look_at_unlisted(feature, present, session_start=start.tree if start else None)
    notes = tuple(unlisted.notes)
    if unlisted.objection:
        return AgentStatus("UNVERIFIED", f"The work is not all listed: {unlisted.objection}. {STEPS}", notes)
    lack = lack_of_proof(feature, present, unlisted.sources)
    if not lack:
        why = f"A real device has passed the present sources and checks of {feature.name}."
        return AgentStatus("VERIFIED", why, notes)
    if start is None:
        why = f"The sources at this session's start are not known, and {lack}. {STEPS}"
        return AgentStatus("UNVERIFIED", why, notes)
    changed = start.changed_since(feature, present)
    if changed:
        why = f"The sources changed in {some_of(changed)}, and {lack}. {STEPS}"
        return AgentStatus("UNVERIFIED", why, notes)
    why = f"The sources of {feature.name} are as they were when the agent started."
    return AgentStatus("UNCHANGED", why, notes)


def _same_feature(root: Path, state: SessionState) -> tuple[Feature, Work | None]:
    """Return the session's feature and first work, or raise Refused if the tree is on another."""
    start = state.read_start()
    if not start:
        raise Refused("No feature was noted when this session started. Start a new session.")
    name, work = start
    feature = active_feature(root)
    if feature.name != name:
        raise Refused(
            f"This session started on the feature {name}, but the tree is now on {feature.name}. "
            "Switch back, or start a new session."
        )
    return feature, work


def _require_branches(feature: Feature) -> None:
    wrong = "; ".join(faults(check_repos(feature)))
    if wrong:
        raise Refused(
            f"Not every repository is on the branch {feature.name}: {shorten(wrong, 1000)}. "
            "`adbgate feature repos` lists them."
        )
