"""Says which checks would be SKIP on a device as it is now, by making the calls that those checks make."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from adbgate.android.crashes.stability import stability
from adbgate.android.denials import denials
from adbgate.android.flags import FLAGS
from adbgate.android.logs.lines import DEFAULT_BUFFERS, matching_lines
from adbgate.android.screen.waking import read_displays, require_in_sight
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.model.record import Status
from adbgate.monitors.crashes import crash_buffer_clean
from adbgate.session.probe import Probe
from adbgate.session.session import Session
from adbgate_cli.doctor.observation import Observation, note, ok, problem

_FROM_NOW = "if that is from before your change, give verify --since=now"


def _absent_line(probe: Probe, tag: str | None) -> object:
    return list(matching_lines(probe, "a line that no device logs", tag, "V", DEFAULT_BUFFERS, "boot", False))


_CHECKS: dict[str, Callable[[Probe], object]] = {
    # Every policy has this domain.
    "denials": lambda probe: denials(probe, ["kernel"], [], since="boot", allow_gaps=False),
    "stability": stability,
    "log with absent": lambda probe: _absent_line(probe, "Adbgate"),
    "log with absent and no tag": lambda probe: _absent_line(probe, None),
    "flag": lambda probe: probe.ask(FLAGS),
    "ui": lambda probe: require_in_sight(probe, read_displays(probe), "cannot be seen"),
}


def forecast(name: str, session: Session) -> Iterator[Observation]:
    """Yield what a run that only looks would meet, with default windows."""
    crashes = crash_buffer_clean(Probe(session, session.answers.first))
    if crashes.status is Status.SKIP:
        yield problem(name, f"every run would be INCOMPLETE: crash buffer {crashes.message}")
    elif crashes.status is Status.FAIL:
        yield note(name, f"every run would FAIL: crash buffer {crashes.message}", _FROM_NOW)
    seeing = []
    for check, look in _CHECKS.items():
        probe, found = Probe(session, session.answers.first), None
        with suppress(QueryFailed, Unobservable):
            found = look(probe)
        if probe.evidence.failed_queries:
            yield note(name, f"{check} would FAIL: query failed: {probe.evidence.failed_queries[0]}")
        elif look is stability and isinstance(found, list) and found:
            yield note(name, f"{check} would FAIL: {found[0]}", _FROM_NOW)
        elif probe.evidence.unobservable:
            yield note(name, f"{check} would be SKIP: {probe.evidence.unobservable[0]}")
        else:
            seeing.append(check)
    if seeing:
        yield ok(name, f"would not be SKIP: {'; '.join(seeing)}")
