"""Puts back what an earlier run on this host left on a device. It comes before the first look."""

from contextlib import suppress

from adbgate.android.identity import identity
from adbgate.android.stored_values import in_words
from adbgate.changes.account import ChangeAccount
from adbgate.changes.journal import Journal, Pending
from adbgate.changes.restoring import FAULTS, not_put_back
from adbgate.model.finding import skipped
from adbgate.session.events import Emit
from adbgate.session.probe import Probe
from adbgate.session.session import Session


def put_back_leftovers(session: Session, account: ChangeAccount, emit: Emit) -> None:
    """A value that stays is SKIP: the build is not at fault, but the checks would not see it as it is."""
    for journal in Journal.abandoned(session.target) if session.is_lasting else ():
        try:
            with session.past_any_recording():
                left = [
                    one for one in reversed(journal.read()) if not _is_settled(session, account, one, emit)
                ]
            journal.write(left[::-1])
        except (OSError, ValueError) as error:
            finding = skipped(
                f"may have left values: {journal.path}: {error}; remove it once you have looked"
            )
            emit(Probe(session).as_check(finding, "run:an earlier run", "an earlier run"))
        finally:
            with suppress(OSError):
                journal.release()


def _is_settled(session: Session, account: ChangeAccount, pending: Pending, emit: Emit) -> bool:
    """False when the next run should try again."""
    probe, place, why, tries_again = Probe(session, counts=False), pending.place, "", False
    try:
        # Any other value is not the earlier run's: a reboot, a new image or a person has replaced it.
        if pending.new == pending.old or place.read(probe) != pending.new:
            return True
        if identity(probe) != pending.device:
            why = "the device or its build is another now, so the value may be its own"
        elif place.put_back(probe, pending.old):
            why = "it is staged, and takes a reboot"
    except FAULTS as error:
        why, tries_again = str(error), True
    change = account.begin(place.action, f"{place} = {in_words(pending.new)}, which an earlier run left")
    account.settle(change, "not put back" if why else "put back", probe)
    if why:
        emit(not_put_back(probe, pending, change, f"an earlier run left it, and {why}", skipped))
    return not tries_again
