"""Sets values on one device, and puts them back."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from adbgate.android.identity import identity
from adbgate.android.root import is_root
from adbgate.android.stored_values import StoredValue, in_words
from adbgate.changes.account import ChangeAccount
from adbgate.changes.journal import Journal, Pending
from adbgate.model.errors import ActionFailed, DeviceUnreachable, QueryFailed, Unobservable
from adbgate.model.finding import Finding, failed
from adbgate.model.record import Change, Check, Outcome
from adbgate.session.events import Emit
from adbgate.session.probe import Probe
from adbgate.session.session import Session

FAULTS = (ActionFailed, QueryFailed, Unobservable)


class Disruptions(Protocol):
    """What putting a value back may take."""

    def reboot(self, probe: Probe) -> None: ...

    def set_root(self, probe: Probe, wanted: bool) -> None: ...

    def reach_again(self, probe: Probe) -> None: ...


@dataclass(eq=False)
class _Entry:
    pending: Pending
    change: Change
    owner: object


class Restorer:
    def __init__(self, session: Session, account: ChangeAccount, device: Disruptions, emit: Emit) -> None:
        self.owner: object = None
        """Whose end the values that are set now will last until. None is the running test."""
        self._session = session
        self._account = account
        self._device = device
        self._emit = emit
        self._entries: list[_Entry] = []
        self._stuck: list[Pending] = []
        self._journal = Journal.new(session.target) if session.is_lasting else None

    def set(self, probe: Probe, place: StoredValue, value: str | None, *, keep: bool) -> None:
        __tracebackhide__ = True
        with self._account.making(probe, place.action, f"{place} = {in_words(value)}") as change:
            old = place.read(probe)
            change.what += f", which was {in_words(old)}"
            if not keep:
                pending = Pending(place, old, value, is_root(probe), identity(probe))
                self._entries.append(_Entry(pending, change, self.owner))
                self._save(probe.notes.append)
                self._account.settle(change, "to put back")
            if place.write(probe, value):
                self._device.reboot(probe)
                if place.write(probe, value):
                    raise ActionFailed("it is still only staged after a reboot")
            if keep:
                self._entries = [entry for entry in self._entries if not self._give_up(entry, place)]
                self._save(probe.notes.append)

    def put_back(self, owner: object = None) -> bool:
        """The owner's values and the running test's, last first. Gives whether there were any."""
        due = [entry for entry in reversed(self._entries) if entry.owner in (None, owner)]
        for entry in due:
            self._put_back(entry)
        return bool(due)

    def close(self) -> None:
        try:
            for entry in reversed(self._entries.copy()):
                self._put_back(entry)
        finally:
            if self._journal:
                self._journal.release()

    def _give_up(self, entry: _Entry, place: StoredValue) -> bool:
        """An earlier value of the same place must not be put back over one that is to stay."""
        if same := _is_same(entry.pending.place, place):
            self._account.settle(entry.change, "done")
        return same

    def _put_back(self, entry: _Entry) -> None:
        pending, probe = entry.pending, Probe(self._session)
        later = self._entries[self._entries.index(entry) + 1 :]
        why = ""
        if heir := next((one for one in later if _is_same(one.pending.place, pending.place)), None):
            # A fixture that lasts longer has set it since.
            heir.pending = replace(heir.pending, place=pending.place, old=pending.old)
        else:
            try:
                self._write_old(probe, pending)
            except FAULTS as error:
                why = str(error)
        self._entries.remove(entry)
        if why:
            self._stuck.insert(0, pending)
            self._emit(not_put_back(probe, pending, entry.change, why, failed_line))
        else:
            self._stuck = [one for one in self._stuck if not _is_same(one.place, pending.place)]
        self._save(lambda _: None)
        outcome: Outcome = "failed" if entry.change.outcome == "failed" else "put back"
        self._account.settle(entry.change, "not put back" if why else outcome, probe)

    def _write_old(self, probe: Probe, pending: Pending) -> None:
        try:
            is_root_now = is_root(probe)
        except DeviceUnreachable:
            self._device.reach_again(probe)
            is_root_now = is_root(probe)
        if borrows_root := pending.as_root and not is_root_now:
            self._device.set_root(probe, True)
        try:
            if pending.place.put_back(probe, pending.old):
                self._device.reboot(probe)
                if pending.place.put_back(probe, pending.old):
                    raise ActionFailed("it is still only staged after a reboot")
        finally:
            if borrows_root:
                with suppress(*FAULTS):
                    self._device.set_root(probe, False)

    def _save(self, warn: Callable[[str], object]) -> None:
        try:
            if self._journal:
                self._journal.write([*(entry.pending for entry in self._entries), *self._stuck])
        except OSError as error:
            warn(f"a kill -9 would leave this run's values on the device, as its journal failed: {error}")


def _is_same(one: StoredValue, other: StoredValue) -> bool:
    return (one.action, str(one)) == (other.action, str(other))


def failed_line(message: str) -> Finding:
    return failed(message, expected="the value from before the run", seen="")


def not_put_back(
    probe: Probe, pending: Pending, change: Change, why: str, line: Callable[[str], Finding]
) -> Check:
    """A line of its own, with the command that a person can put it back with."""
    by_hand = probe.session.target.shell_command(shlex.join(pending.place.command(pending.old)))
    finding = line(f"was not put back to {in_words(pending.old)}: {why}")
    finding = replace(finding, details=(f"by hand{', as root' if pending.as_root else ''}: {by_hand}",))
    # The line must say what is left on the device, also when a failed query is the reason.
    check = probe.as_check(finding, f"run:{change.action} {pending.place}", str(pending.place))
    return replace(check, message=finding.message, details=[*finding.details])
