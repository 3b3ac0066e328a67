"""Restarts adbd as root, or as the shell user."""

from typing import Literal

from adbgate._util.text import quote
from adbgate.model.errors import ActionFailed, AnotherDevice, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Procedure, Query

USER_ID = Query("id -u", lambda answer: answer.one_line("[0-9]{1,10}", "a user id"))


def is_root(probe: Probe) -> bool:
    return probe.ask(USER_ID) == "0"


def no_effect(probe: Probe, seen: str, answer: Answer) -> ActionFailed:
    """Return the error for a command that did not change the device. It advises root, if that may help."""
    with probe.aside():
        advice = "" if is_root(probe) else "; the shell may not be allowed this, so try root first"
    return ActionFailed(f"{seen}, after {answer.complaint()}{advice}")


def set_root(probe: Probe, wanted: bool, timeout: float) -> None:
    """Restart adbd if need be, and return once `id -u` agrees.

    adbd's own answer is no proof: it can report success in vain.
    """
    if is_root(probe) == wanted:
        return
    service: Literal["root", "unroot"] = "root" if wanted else "unroot"
    seconds = probe.options.query_timeout
    said = probe.ask(
        Procedure(
            f"adb {service}", lambda session: session.transport.restart_adbd(service, seconds), str, "id -u"
        )
    )
    restarts = not said or "restarting" in said
    fault = probe.poll(lambda: _why_not_yet(probe, wanted), lambda why: not why, timeout if restarts else 0)
    if fault:
        advice = "; it takes a userdebug or eng build" if wanted and not restarts else ""
        raise ActionFailed(f"adbd said {quote(said)}, and {fault}{advice}")


def _why_not_yet(probe: Probe, wanted: bool) -> str:
    """Reconnect, and return why the shell is not yet the wanted user, or "" once it is."""
    try:
        # A restarted adbd comes back on a new transport.
        probe.session.transport.pin(probe.options.query_timeout)
        user = probe.ask(USER_ID)
    except AnotherDevice:
        raise
    except QueryFailed as error:
        target = probe.session.target
        advice = (
            " (--connect would connect to it again)" if target.on_the_network and not target.connect else ""
        )
        return f"the device has not come back: {error.reason}{advice}"
    return "" if (user == "0") == wanted else f"`id -u` gives {user}"
