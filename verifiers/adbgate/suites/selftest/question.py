"""The [[question]] table, which asks one kind things whose answers are known."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from adbgate._util.text import counted
from adbgate.android.properties import sdk_level
from adbgate.device import Device
from adbgate.model.cause import Cause
from adbgate.model.finding import Finding, does_not_apply, failed, passed
from adbgate.model.record import Status
from adbgate.spec.judging import judge_with_new_answers
from adbgate.spec.kind import BundledKind, PresenceKind
from adbgate.suites.selftest.subjects import PICKERS
from adbgate.suites.selftest.trial import (
    Keys,
    misjudged,
    table_of,
    verdict_of,
    with_root_if_needed,
)


class Question(BundledKind):
    """A kind passes what is true of every Android, and fails what is true of none."""

    acts = True

    kind: str
    passes: list[Keys] = []
    """Each must also fail with `absent`. A kind's picker adds a thing that this device lists."""
    fails: list[Keys] = []
    unsupported: list[int] = []
    """The SDK levels on which the kind may be unable to tell. A SKIP is then N/A."""
    needs_file: str = ""
    """The file that the kind reads. It is N/A on a device that lacks it."""
    nothing_to_find: str = ""
    """Why it is N/A when the device has nothing for it to find. Without a reason, that is a failure."""

    def subject(self) -> str:
        return f"[[{self.kind}]]"

    def check(self, device: Device) -> Finding:
        finding = with_root_if_needed(device, partial(self._ask, device))
        if finding.status is Status.SKIP and self.unsupported and sdk_level(device.probe) in self.unsupported:
            doubts = device.probe.evidence.unobservable
            why, doubts[:] = doubts[0] if doubts else finding.message, []
            return does_not_apply(f"this release does not support it ({why})")
        return finding

    def _ask(self, device: Device) -> Finding:
        if self.needs_file and not device.file(self.needs_file).present:
            return does_not_apply(f"this device has no {self.needs_file}")
        unproven, asked = None, Counter[Status]()
        for keys, status in self._tables(device):
            wrong = self._misjudged(device, keys, status)
            if wrong and wrong.status is Status.FAIL:
                return wrong
            unproven = unproven or wrong
            asked[status] += 1
        if unproven:
            return unproven
        fails = f"fails {counted(asked[Status.FAIL], 'false table')}"
        if asked[Status.PASS] > (len(self.passes) if self.kind in PICKERS else 0):
            return passed(f"passes {counted(asked[Status.PASS], 'true table')}, and {fails}")
        if not self.nothing_to_find:
            message = "is blind: it finds none of those that every Android has"
            return failed(message, expected="one", seen="none", cause=Cause.TEST_ERROR)
        return does_not_apply(self.nothing_to_find + (f"; it rightly {fails}" if self.fails else ""))

    def _tables(self, device: Device) -> Iterator[tuple[Keys, Status]]:
        """Yield the keys of each table, with the verdict that it must get."""
        yield from ((keys, Status.FAIL) for keys in self.fails)
        for keys in self.passes:
            yield from self._true_and_its_opposite(keys)
        picked = PICKERS[self.kind](device) if self.kind in PICKERS else None
        if picked is not None:
            yield from self._true_and_its_opposite(picked)

    def _true_and_its_opposite(self, keys: Keys) -> Iterator[tuple[Keys, Status]]:
        """Yield a true table and, if it names a thing that is there, the table that calls it absent."""
        yield keys, Status.PASS
        table = table_of(self.kind, keys)
        # [[memory]] leaves absence to [[process]].
        if isinstance(table, PresenceKind) and keys and not table.absent and self.kind != "memory":
            yield {key: keys[key] for key in table.naming if key in keys} | {"absent": True}, Status.FAIL

    def _misjudged(self, device: Device, keys: Keys, status: Status) -> Finding | None:
        """Judge one table, and return what is wrong with its verdict."""
        table = table_of(self.kind, keys)

        def is_right(finding: Finding) -> bool:
            return finding.status is status and finding.cause in (Cause.OK, Cause.MISSING, Cause.MISMATCH)

        finding = verdict_of(device.probe, partial(judge_with_new_answers, table, device), is_right)
        if is_right(finding):
            return None
        how = "fails what is true" if status is Status.PASS else "does not fail what is false"
        return misjudged(f"is wrong, as it {how}", table.subject(), finding, str(status))
