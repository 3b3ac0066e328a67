"""Wakes the device and dismisses its lock screen, in a run that acts, and says why apps cannot be seen."""

from contextlib import suppress
from dataclasses import replace

from adbgate._util.clock import sleep
from adbgate.android.screen.displays import DISPLAYS, Display, Displays
from adbgate.model.errors import QueryFailed, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import tell
from adbgate.session.session import Session

PAUSE = 0.5
ATTEMPTS = 10
ATTEMPTS_AFTER_A_FAILURE = 2
"""For a lock that has stayed once in this boot, and so most likely has a PIN."""

# A run that never looks at the screen has not asked which apps are open.
_PRIVATELY = replace(DISPLAYS, private=True)
_LET_IT_ACT = 'or press "WAKEUP" first: a run that acts wakes and unlocks it'


def read_displays(probe: Probe) -> Displays | None:
    """Return the displays as they are now, or None in a replay of an earlier release's recording."""
    with probe.aside():
        return probe.confirm(DISPLAYS, "whether the screen was on and unlocked", is_new=True)


def hides_apps(main: Display) -> bool:
    """Return whether the device is asleep or locked, by its display 0."""
    return main.is_dark or main.is_locked is True


def why_hidden(session: Session, main: Display) -> str:
    """Return why apps cannot be seen, with the remedy, or "" if the device is awake and unlocked."""
    if main.is_dark:
        state = "shows its screen saver" if main.is_awake else "is asleep"
        return f"the device {state}; wake it" + (
            " and keep it awake" if session.acting else f", {_LET_IT_ACT}"
        )
    if main.is_locked and session.acting:
        return "the lock screen stays up; unlock the device, and remove its PIN, pattern or password"
    if main.is_locked:
        return f"the lock screen is up; unlock the device, {_LET_IT_ACT}"
    if None in (main.is_awake, main.is_locked) and not main.focused_package:
        return "no app has the focus, and Android does not say whether it is asleep or locked; open an app"
    return ""


def require_in_sight(probe: Probe, displays: Displays | None, lead: str) -> None:
    """Raise Unobservable, in words that start with `lead`, unless the device is awake and unlocked."""
    why = why_hidden(probe.session, displays[0]) if displays else ""
    if why:
        probe.point_to(DISPLAYS)
        raise probe.cannot_see(f"{lead}: {why}")


def try_to_wake(probe: Probe, displays: Displays | None) -> bool:
    """Wake a device that is asleep or locked, if the run acts. Return whether the screen may have changed."""
    if not displays or not hides_apps(displays[0]) or not probe.session.acting:
        return False
    begin_awake(probe)
    return True


def begin_awake(probe: Probe) -> None:
    """Note that a change which needs the screen is about to be made, and wake the device for it."""
    is_the_first = not probe.session.acting.has_begun
    probe.session.acting.begin(probe)  # That wakes it for a run's first change.
    if not is_the_first:
        wake(probe.session)


def wake(session: Session) -> None:
    """Wake the device and dismiss its lock screen, if need be, as a listed change.

    No failure counts: a device need not have a screen, and each check that needs one looks for itself.
    """
    if session.transport.replays_earlier_release:
        return
    probe = Probe(session, counts=False)
    with suppress(QueryFailed, Unobservable):
        main = probe.ask(_PRIVATELY)[0]
        if hides_apps(main):
            steps = ["turn the screen on"] * main.is_dark + ["dismiss the lock screen"] * bool(main.is_locked)
            with session.acting.making(probe, "wake", "to " + " and ".join(steps)) as change:
                session.answers.drop()
                if not _wake(probe, main):
                    change.outcome = "failed"


def _wake(probe: Probe, main: Display) -> bool:
    """Return whether the device ends up awake and unlocked."""
    timeline = probe.session.timeline
    has_stayed = timeline.lock_stayed_in == timeline.reboots
    for attempt in range(ATTEMPTS):
        # Each is sent again, as SystemUI ignores the second while the screen is still coming on.
        if main.is_dark:
            probe.ask(tell("input", "keyevent", "KEYCODE_WAKEUP"))
        if main.is_locked:
            probe.ask(tell("wm", "dismiss-keyguard"))
        sleep(PAUSE if attempt else 0)
        main = probe.ask(_PRIVATELY)[0]
        # The app's window is back only when it has the focus.
        if not hides_apps(main) and main.focused_package:
            return True
        if hides_apps(main) and has_stayed and attempt >= ATTEMPTS_AFTER_A_FAILURE:
            break
    if hides_apps(main):
        timeline.lock_stayed_in = timeline.reboots
    return not hides_apps(main)
