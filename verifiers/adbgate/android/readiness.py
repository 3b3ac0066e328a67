"""Is the device ready: booted, with system_server's late services up and its user unlocked?

sys.boot_completed is set before the user is unlocked, and stays 1 through a restart of system_server.
The user's state shows both: it leaves BOOTING only once every service has been started.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from adbgate.android.packages import CURRENT_USER
from adbgate.android.properties import BOOT_COMPLETED, one_property
from adbgate.android.services import PACKAGE_SERVICE_IS_UP, service_check
from adbgate.model.errors import AnotherDevice, QueryFailed, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.session.session import Session

T = TypeVar("T")

_UNLOCKED, _LOCKED, _NOT_STARTED = "RUNNING_UNLOCKED", "RUNNING_LOCKED", "not started"
_STATES = "BOOTING|RUNNING_(UN)?LOCKED|RUNNING_UNLOCKING|STOPPING|SHUTDOWN"
_NO_SUCH_PROGRAM = 127
_HEADLESS = one_property("ro.fw.mu.headless_system_user")
_LATE_SERVICE = service_check("dropbox")

_ATTEMPTS_WHILE_LOCKED = 30
"""With no PIN, Android unlocks a user by itself within seconds. Attempts, unlike seconds, can be replayed."""
_ATTEMPTS_WHILE_UNKNOWN = 4


@dataclass(frozen=True)
class Lack:
    """What keeps a device from being ready."""

    what: str
    """It follows "waiting for"."""
    patience: int | None = None
    """For what may last on a healthy device, as a lock with a PIN does: how many attempts it is worth."""

    @property
    def may_last(self) -> bool:
        return self.patience is not None

    @property
    def note(self) -> str:
        return f"went on without waiting any longer for {self.what}"

    def after(self, seconds: float) -> str:
        """Return the words for a wait that has run out."""
        return f"after {seconds:g} s, still waiting for {self.what}"


BOOT = Lack("the boot to complete")


def parse_user_state(user: int, answer: Answer) -> str:
    line = answer.one_line(f"{_STATES}|User is not started: {user}", "a user's state")
    return _NOT_STARTED if line.startswith("User") else line


def user_state(user: int) -> Query[str]:
    return Query(f"am get-started-user-state {user:d}", partial(parse_user_state, user))


class Readiness:
    """Asks what a device still lacks, once for each attempt of one wait. No answer counts."""

    def __init__(self, session: Session, timeout: Callable[[], float | None] = lambda: None) -> None:
        self._session = session
        self._timeout = timeout
        self._last: Lack | None = None
        self._times = 0

    @property
    def is_settled(self) -> bool:
        """Whether the latest attempt found nothing lacking, or only what more waiting will not bring."""
        last = self._last
        return last is None or (last.patience is not None and self._times >= last.patience)

    def attempt(self, first: Callable[[], Lack | None]) -> Lack | None:
        """Return what is lacking now. `first` asks for the new boot or the restart. Raise AnotherDevice."""
        try:
            lack = first() or self._of_the_framework()
        except AnotherDevice:
            raise
        except QueryFailed as error:
            lack = Lack(f"the device ({error.reason})")
        except Unobservable as error:
            lack = Lack(f"the device ({error})")
        self._last, self._times = lack, self._times + 1 if lack == self._last else 1
        return lack

    def ask(self, query: Query[T]) -> T:
        return Probe(self._session, counts=False).ask(replace(query, timeout=self._timeout()))

    def of_the_boot(self) -> Lack | None:
        return None if self.ask(BOOT_COMPLETED) == "1" else BOOT

    def _of_the_framework(self) -> Lack | None:
        lack = None if self.ask(PACKAGE_SERVICE_IS_UP) else Lack("the package service")
        if self._session.transport.replays_earlier_release:
            return lack
        try:
            user = self.ask(CURRENT_USER)
        except QueryFailed as error:
            if error.exit_code == _NO_SUCH_PROGRAM:
                return None  # An Android without Java has no such services, and no users.
            if error.exit_code is None:
                raise
            return lack or Lack(f"the activity service ({error.reason})")
        return lack or self._of_the_user(user)

    def _of_the_user(self, user: int) -> Lack | None:
        try:
            state = self.ask(user_state(user))
        except QueryFailed as error:
            if error.exit_code is None:
                raise
            if not self.ask(_LATE_SERVICE):
                return Lack("system_server's late services")
            return Lack(f"the state of user {user} ({error.reason})", _ATTEMPTS_WHILE_UNKNOWN)
        if state == _LOCKED:
            return Lack(f"user {user} to be unlocked", _ATTEMPTS_WHILE_LOCKED)
        if state != _UNLOCKED:
            return Lack(f"user {user} to start")
        if user == 0 and self.ask(_HEADLESS) == "true":
            return Lack("the switch from the headless system user", _ATTEMPTS_WHILE_LOCKED)
        return None


def why_locked(probe: Probe, user: int | None = None) -> str:
    """Return why a user's apps cannot run yet, with the remedy, or "" if they can. None is the current user.

    Until a user is unlocked, Android finds and starts only what is direct-boot aware. If the device does
    not tell, this returns "" and notes a doubt, which stops only a pass.
    """
    if probe.session.transport.replays_earlier_release:
        return ""
    asking = Probe(probe.session, counts=False)
    try:
        number = asking.ask(CURRENT_USER) if user is None else user
        state = asking.ask(user_state(number))
    except (QueryFailed, Unobservable) as error:
        if isinstance(error, Unobservable) or error.exit_code != _NO_SUCH_PROGRAM:
            probe.cannot_see(f"cannot be judged: whether the user is unlocked is not known: {error}")
        return ""
    with probe.aside():
        probe.evidence.add(asking.evidence)
    if state == _UNLOCKED:
        return ""
    if state == _NOT_STARTED and user is not None:
        return f"user {number} is not started; start it with `am start-user -w {number}`"
    remedy = "pass --wait=SECONDS, and type the PIN if the device has one"
    return f"user {number} is not unlocked yet ({state}); {remedy}"


def require_unlocked(probe: Probe, user: int | None = None) -> None:
    """Raise Unobservable while a user is locked. An answer from before this call may be from before that."""
    why = why_locked(probe, user)
    if why:
        raise probe.cannot_see(f"cannot be judged: {why}")
