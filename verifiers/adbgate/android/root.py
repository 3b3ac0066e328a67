"""Restarts adbd as root or as the shell user, and words all advice to take root."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from adbgate._util.text import quote
from adbgate.android.properties import PROPERTIES
from adbgate.model.errors import ActionFailed, AnotherDevice, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Procedure, Query
from adbgate.session.session import Session

USER_ID = Query("id -u", lambda answer: answer.one_line("[0-9]{1,10}", "a user id"))


class RootAccess:
    """Whether a device's build lets adbd run as root."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._build: Mapping[str, str] | None = None

    def note_build(self, properties: Mapping[str, str]) -> None:
        """Take the properties that a first look has read, which spares a question."""
        self._build = properties

    def is_possible(self) -> bool:
        """Return False if the build is known to refuse root."""
        # In an earlier release's recording, this question would take a later one's answer.
        if self._build is None and not self._session.transport.replays_earlier_release:
            with suppress(QueryFailed):
                self._build = Probe(self._session, counts=False).ask(PROPERTIES).values
        build = self._build or {}
        # The debug ramdisk makes a user build debuggable.
        if build.get("ro.force.debuggable") == "1":
            return True
        return build.get("ro.build.type") != "user" and build.get("ro.debuggable") != "0"

    def advice(self, otherwise: str = "") -> str:
        """Return the remedy for what the shell may not do. `otherwise` is one that takes no root."""
        remedies = ("use adb root", otherwise) if self.is_possible() else (otherwise, "use a userdebug build")
        return ", or ".join(filter(None, remedies))


def is_root(probe: Probe) -> bool:
    return probe.ask(USER_ID) == "0"


def no_effect(probe: Probe, seen: str, answer: Answer) -> ActionFailed:
    """Return the error for a command that did not change the device. It advises root, if that may help."""
    access, advice = probe.session.root_access, ""
    with probe.aside():
        if not is_root(probe):
            remedy = "try root first" if access.is_possible() else access.advice()
            advice = f"; the shell may not be allowed this, so {remedy}"
    return ActionFailed(f"{seen}, after {answer.complaint()}{advice}")


def require_root(probe: Probe) -> None:
    """Raise ActionFailed unless adbd runs as root."""
    if not is_root(probe):
        is_possible = probe.session.root_access.is_possible()
        raise ActionFailed("it takes root first" if is_possible else "it takes a userdebug or eng build")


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
    if fault and wanted and not restarts and probe.expects_refusal:
        from adbgate.android.refusals import says_no

        # Asked again, since `fault` may also be that the device has gone.
        if says_no(said) and not is_root(probe):
            raise probe.refused(service, said)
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
