"""Starts an activity, and reads which window has focus."""

import re
import shlex
from dataclasses import dataclass, replace
from typing import Literal

from adbgate._util.clock import sleep
from adbgate._util.names import name_check
from adbgate._util.text import quote, shorten
from adbgate.android.parsing import whole_dump
from adbgate.model.errors import Garbled
from adbgate.model.step_outcome import StepOutcome
from adbgate.session.failures import Suspect
from adbgate.session.probe import Probe, Sample
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query
from adbgate.session.truth import ambiguous

check_component = name_check(
    r"[A-Za-z][A-Za-z0-9_.]*/[^ /*?|\[\\]+(?<!\$)", "a component, such as com.example/.Main"
)
FOCUS_ATTEMPTS = 8
FOCUS_PAUSE = 0.4

_DISPLAY = re.compile(r"Display: mDisplayId=([0-9]{1,9})\b")
_FOCUS = re.compile(r"mCurrentFocus=(?:null|Window\{[0-9a-f]+ u[0-9]+ (.*)\})")
_TOTAL_TIME = re.compile(r"TotalTime: ([0-9]{1,9})")
# With these warnings am prints "Status: ok", although nothing came to the front.
_HELD_BACK = ("is being kept for the user", "should be handled by the caller")


@dataclass(frozen=True)
class Launch:
    outcome: Literal["ok", "slow", "missing", "denied", "refused"]
    reason: str = ""
    total_ms: int = 0
    """Until its first frame. 0 when it was in front already, so that nothing was launched."""


@dataclass(frozen=True)
class Activity(StepOutcome):
    """An activity that `device.activity` tried to start, and whether it got focus."""

    component: str
    display: int
    exists: bool | None
    """None when it was not tried, because there is no such display."""
    launched: bool
    problem: str = ""
    """Why it did not launch."""
    focused: bool = False
    focus: str | None = None
    """The title of the window that has focus on the display after the launch."""

    __bool__ = ambiguous("launched", "focused")


def parse_launch(answer: Answer) -> Launch:
    lines = [line.strip() for line in f"{answer.stdout}\n{answer.stderr}".split("\n")]
    if not any(line.startswith("Starting: Intent") for line in lines):
        raise Garbled(f'expected "Starting: Intent", got {answer.complaint()}')
    for line in lines:
        if line.startswith("Error: Activity class ") and line.endswith(" does not exist."):
            return Launch("missing", shorten(line))
        if "Permission Denial: " in line or "you do not have permission" in line:
            return Launch("denied", shorten(line, 400))
        if line.startswith("Error: ") or any(warning in line for warning in _HELD_BACK):
            return Launch("refused", shorten(line))
    if answer.exit_code == 0 and "Complete" in lines:
        if "Status: ok" in lines:
            times = (int(found[1]) for found in map(_TOTAL_TIME.fullmatch, lines) if found)
            return Launch("ok", total_ms=next(times, 0))
        if "Status: timeout" in lines:
            return Launch("slow", "the system gave up waiting for it to draw (Status: timeout)")
    raise Garbled(f"expected the result of the launch, got {answer.complaint()}")


def parse_focus(answer: Answer) -> dict[int, str | None]:
    """Return the focused window's title for each display, or None where no window has focus."""
    displays: list[int] = []
    titles: dict[int, str | None] = {}
    for line in map(str.strip, whole_dump(answer)):
        header = _DISPLAY.match(line)
        if header:
            displays.append(int(header[1]))
        elif line.startswith("mCurrentFocus="):
            window = _FOCUS.fullmatch(line)
            if not displays or displays[-1] in titles or not window:
                raise Garbled(f"expected one focused window for each display, got {quote(line)}")
            titles[displays[-1]] = window[1]
    if not displays or set(displays) != set(titles):
        raise Garbled(f"expected each display and its focus, got {answer.complaint()}")
    return titles


# The whole of `dumpsys window` starts with a stale copy of the focus after an ANR.
FOCUS = Query("dumpsys window displays", parse_focus)


def in_full(component: str) -> str:
    """Spell com.example/.Main as com.example/com.example.Main."""
    package, _, name = component.partition("/")
    return f"{package}/{package}{name}" if name.startswith(".") else component


def activity(
    probe: Probe, component: str, display: int, lands_on: str | None, timeout: float | None
) -> Activity:
    """Start the activity with am, then poll the window manager for the focus."""
    check_component(component)
    if lands_on is not None:
        check_component(lands_on)
    probe.evidence.displays.append(display)
    probe.evidence.suspects.append(Suspect(component.partition("/")[0]))
    live = replace(probe, shared=None)
    # am reports a missing display as a permission denial, which would read as "could not tell".
    displays = [0] if display == 0 else list(live.ask(FOCUS))
    if display not in displays:
        problem = f"there is no display {display}, only {', '.join(map(str, sorted(displays)))}"
        return Activity(component, display, exists=None, launched=False, problem=problem)
    probe.session.acting.begin(probe)
    command = f"am start -W --display {display:d} -n {shlex.quote(component)}"
    launch = live.ask(Query(command, parse_launch, ANY_EXIT_CODE, timeout))
    if launch.outcome == "denied":
        raise probe.cannot_see(
            f"may not be started by the shell: {launch.reason}; use adb root, or export it"
        )
    # A timeout only means that am stopped waiting, so the focus decides.
    slow = launch.outcome == "slow" and probe.can_ask(FOCUS)
    if launch.outcome != "ok" and not slow:
        return Activity(component, display, launch.outcome != "missing", False, launch.reason)
    if launch.total_ms:
        probe.evidence.samples.append(Sample(f"launch time of {component}", float(launch.total_ms), "ms"))
    for attempt in range(FOCUS_ATTEMPTS):
        # Focus can arrive after the first frame, which is all that am waits for.
        sleep(FOCUS_PAUSE if attempt else 0)
        title = live.ask(FOCUS).get(display)
        if _is_window_of(lands_on or component, title):
            return Activity(component, display, exists=True, launched=True, focused=True, focus=title)
    return Activity(component, display, exists=True, launched=not slow, problem=launch.reason, focus=title)


def _is_window_of(component: str, title: str | None) -> bool:
    # Vendors append words to a title. Android appends EXITING while the window goes away.
    first, *others = (title or "").split(" ")
    return in_full(first) == in_full(component) and "EXITING" not in others
