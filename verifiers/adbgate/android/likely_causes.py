"""Diagnoses a boot that fails, or a service that is missing, from what the device shows."""

import re
from functools import partial

from adbgate.android.crashes.buffer import CRASHES
from adbgate.android.properties import PROPERTIES
from adbgate.session.diagnosis import IncidentLine
from adbgate.session.failures import Suspect
from adbgate.session.probe import Probe

SHOWN = 3

# As in: ...not in privapp-permissions allowlist: {PACKAGE (PATH): PERMISSION, ...}
_NOT_ALLOWED = re.compile(r"not in priv[\w -]{1,30}list: [{\[](.*)")
_VIOLATION = re.compile(r"(?:^|, )([\w.]+)(?: \(([^()]*)\))?: ([\w.]+)(?=[,}\]])")


def first_fatal_crash(probe: Probe) -> list[str]:
    """Name the first native or system_server crash.

    Later crashes tend to follow from the first, and an app's does not stop a boot.
    """
    fatal = [crash for crash in probe.ask(CRASHES) if crash.kind in ("system_server", "native")]
    where = f" ({fatal[0].frames[0]})" if fatal and fatal[0].frames else ""
    return [f"the first fatal crash: {fatal[0].headline}{where}"] if fatal else []


def restart_count(probe: Probe) -> list[str]:
    count = probe.ask(PROPERTIES).values.get("sys.system_server.start_count", "")
    if not re.fullmatch("[0-9]{1,9}", count) or int(count) < 2:
        return []
    return [f"system_server has started {count} times in this boot"]


def permissions_to_allow(probe: Probe) -> list[str]:
    """Name each privileged permission whose absence from the allowlist crashed system_server."""
    lists = [found[1] for crash in probe.ask(CRASHES) if (found := _NOT_ALLOWED.search(crash.cause))]
    return [
        f"{package} asks for the privileged permission {permission}: allow it in a privapp-permissions file"
        + (f" on the partition of {path}" if path else "")
        for text in lists[:1]
        for package, path, permission in _VIOLATION.findall(text)
    ]


BOOT_TROUBLE = (permissions_to_allow, first_fatal_crash, restart_count)


def note_missing_interface(probe: Probe, name: str, word: str) -> None:
    """Note how to diagnose a service or a HAL that is not there. A crash or a denial may mention `word`."""
    from adbgate.android import start_failures

    probe.evidence.suspects.append(Suspect(word))
    probe.evidence.likely_causes += [
        partial(start_failures.of_interface, name),
        partial(denials_that_mention, word),
        partial(crashes_that_mention, word),
    ]


def crashes_that_mention(name: str, probe: Probe) -> list[str]:
    mentions = re.compile(re.escape(name), re.IGNORECASE)
    crashes = [c for c in probe.ask(CRASHES) if any(map(mentions.search, (c.headline, *c.frames)))]
    return [IncidentLine(f"a crash mentions it: {crash.headline}") for crash in crashes[:SHOWN]]


def denials_that_mention(name: str, probe: Probe) -> list[str]:
    from adbgate.android.denials import denials

    accounts = [str(denial) for denial in denials(probe, (), (), since="boot", allow_gaps=False)]
    naming = [account for account in accounts if name in account]
    return [IncidentLine(f"a denial mentions it: {account}") for account in naming[:SHOWN]]
