"""Makes partitions writable."""

import re
import shlex
from collections.abc import Sequence

from adbgate.model.errors import ActionFailed
from adbgate.session.probe import Probe
from adbgate.session.query import Query, tell, whole_answer

# Android 12 and 12L ask for a reboot with this status, and later releases with 0.
MUST_REBOOT = 11
NO_SUCH_TOOL = 127
_NOT_BEGUN = "Not running as root|Device must be (userdebug|bootloader unlocked)|only functions on userdebug"


def remount(probe: Probe, partitions: Sequence[str], timeout: float, *, may_ask_for_reboot: bool) -> bool:
    """Run `remount`, and return True once `test -w` passes on each partition, such as /system.

    Return False when it takes a reboot first.
    """
    if not _read_only(probe, partitions):
        return True
    answer = probe.ask(tell("remount", timeout=timeout))
    said = answer.stdout + answer.stderr
    if may_ask_for_reboot and "now reboot" in said.lower() and answer.exit_code in (0, MUST_REBOOT):
        return False
    # A user build refuses by having no such tool. A later failure may have changed a partition.
    if probe.expects_refusal and (answer.exit_code == NO_SUCH_TOOL or re.match(_NOT_BEGUN, answer.stderr)):
        raise probe.refused("remount", answer.stderr.strip())
    # The verdict comes last, after any number of lines about single partitions.
    outcome = f'remount exited {answer.exit_code} and said "{" ".join(said.split())[-300:]}"'
    if answer.exit_code == NO_SUCH_TOOL:
        raise ActionFailed(f"{outcome}; it takes a userdebug or eng build")
    if answer.exit_code:
        raise ActionFailed(outcome)
    read_only = _read_only(probe, partitions)
    if read_only:
        raise ActionFailed(f"{', '.join(read_only)} is still not writable; {outcome}")
    return True


def _read_only(probe: Probe, folders: Sequence[str]) -> list[str]:
    tests = {name: Query(shlex.join(["test", "-w", name]), whole_answer, (0, 1)) for name in folders}
    return [name for name, test in tests.items() if probe.ask(test).exit_code]
