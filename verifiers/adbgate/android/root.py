"""Makes adbd run as root."""

from functools import partial

from adbgate._util.text import quote
from adbgate.adb import changes
from adbgate.model.errors import ActionFailed, QueryFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Query

USER_ID = Query("id -u", lambda answer: answer.one_line("[0-9]{1,10}", "a user id"))


def root(probe: Probe, timeout: float) -> None:
    """Returns once `id -u` gives 0. adbd's own answer is no proof: it can report success in vain."""
    if probe.ask(USER_ID) == "0":
        return
    said = changes.ask_for_root(probe.session.transport, probe.options.query_timeout)
    restarts = not said or "restarting" in said
    if fault := probe.poll(
        partial(_why_not_root, probe), lambda fault: not fault, timeout if restarts else 0
    ):
        advice = "" if restarts else "; it takes a userdebug or eng build"
        raise ActionFailed(f"adbd said {quote(said)}, and {fault}{advice}")


def _why_not_root(probe: Probe) -> str:
    try:
        # A restarted adbd comes back on a new transport.
        probe.session.transport.pin(probe.options.query_timeout)
        user = probe.ask(USER_ID)
    except QueryFailed as error:
        return f"the device has not come back: {error.reason}"
    return "" if user == "0" else f"`id -u` gives {user}"
