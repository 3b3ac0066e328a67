"""Reads SELinux denials from the log, and finds out whether one may have been hidden or lost."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from adbgate._util.names import name_check
from adbgate._util.text import quote, shorten, visible
from adbgate.android.logs.audit import dropped_records
from adbgate.android.logs.reading import SYSTEM_BUFFERS, Gap, Log, read_log, weigh_gap
from adbgate.android.logs.search import Search
from adbgate.android.logs.silencing import why_silenced
from adbgate.android.logs.text import LogRecord
from adbgate.android.processes import OWNERS
from adbgate.android.properties import getprop
from adbgate.android.selinux import policy_name, rule_as_lead, type_of
from adbgate.android.window import Since, Window, not_begun, window
from adbgate.model.errors import Unobservable
from adbgate.session.failures import Suspect
from adbgate.session.probe import Probe

NAME = r"[A-Za-z][A-Za-z0-9_.-]*"
check_type_name = name_check(NAME, "a bare SELinux name, such as system_server")
OWN_DOMAINS = frozenset({"shell", "su"})
"""Where adbgate's queries run, without and with `adb root`. Some of them are denied things."""

# dumpsys and cmd hand a service the shell's pipe, adbd's socket and a callback. These are the uses of them.
_HANDED_OVER = {
    "fd": {"use"},
    "fifo_file": {"append", "getattr", "ioctl", "read", "write"},
    "unix_stream_socket": {"getattr", "getopt", "ioctl", "read", "write"},
    "binder": {"call", "transfer"},
}
_DENIED = re.compile(r"avc: +denied +\{([^{}]*)")
_DENIALS = Search(SYSTEM_BUFFERS, (b"avc: ",), _DENIED)
_FIELD = re.compile(r'(?<!\S)([a-z]+)=("[^"]*"|\S*)')
_CONTEXT = re.compile(rf"[^:]+:[^:]+:({NAME})(?::.*)?")
_OBJECT_KEYS = ("path", "name", "service", "property", "interface")
_TAGS = {"auditd": "I", "SELinux": "E"}
_RULES_SHOWN = 5
_OFF = ("false", "0", "n", "no", "off")


@dataclass(frozen=True)
class Denial:
    """One SELinux denial, however often it was logged."""

    source: str
    """The domain that was denied, by its bare name."""
    target: str
    """The type of the object."""
    tclass: str
    permissions: tuple[str, ...]
    name: str
    """The path or name of the file, service or property. Empty when the record gives none."""
    permissive: bool
    count: int = field(default=1, compare=False)

    def __str__(self) -> str:
        named = f" {quote(self.name)}" if self.name else ""
        notes = ["permissive"] if self.permissive else []
        notes += [f"{self.count} times"] if self.count > 1 else []
        what = f"{{ {' '.join(self.permissions)} }} on {self.target}:{self.tclass}{named}"
        return visible(f"{self.source} was denied {what}" + (f" ({', '.join(notes)})" if notes else ""))


def denials(
    probe: Probe, domains: Collection[str], types: Collection[str], *, since: Since, allow_gaps: bool
) -> list[Denial]:
    """Search a window of the log for denials, and note anything that could have hidden one."""
    check_scope(domains, types)
    period = window(probe, since)
    log = read_log(probe, period)
    counts, unreadable = log.once(_DENIALS, lambda: _merge(log.find(_DENIALS)))
    found = []
    logged = {name for denial in counts for name in (denial.source, denial.target)}
    earlier_doubts = len(probe.evidence.unobservable)
    sources = {_in_policy(probe, name, logged, domain=True) for name in domains}
    if not (domains or types):
        _in_policy(probe, "kernel", logged, domain=True)  # Without a policy, nothing is ever denied.
    targets = {_in_policy(probe, name, logged, domain=False) for name in types}
    for denial, count in counts.items():
        asked_for = denial.source in sources or denial.target in targets or not (domains or types)
        if not asked_for or denial.source in OWN_DOMAINS:
            continue
        left = _unwaived(probe, denial)
        if not left:
            continue
        if denial.target in {*OWN_DOMAINS, "adbd"} and _HANDED_OVER.get(denial.tclass, set()) >= set(left):
            probe.cannot_see(
                f"cannot be judged: {denial}, which a query such as dumpsys or cmd causes;"
                " allow it in the policy, or waive it"
            )
        else:
            found.append(replace(denial, permissions=left, count=count))
            probe.evidence.suspects.append(Suspect(words=f"scontext=u:r:{denial.source}:"))
    if found:
        probe.evidence.likely_causes.append(lambda probe: _rules_for(found))
    why = _hidden(probe, period) or not_begun(probe, period) or unreadable
    if why:
        probe.cannot_see(f"cannot be seen: {why}")
    else:
        weigh_gap(probe, _gap(probe, log, period, sources), allow_gaps)
    # A doubt stays noted even when some are found: the caller may pass on what the list lacks.
    doubts = probe.evidence.unobservable[earlier_doubts:]
    if not found and doubts:
        raise Unobservable(doubts[0])
    return found


def _rules_for(found: Iterable[Denial]) -> list[str]:
    wanted: dict[tuple[str, str, str], set[str]] = {}
    for denial in found:
        wanted.setdefault((denial.source, denial.target, denial.tclass), set()).update(denial.permissions)
    return [rule_as_lead(*key, sorted(wanted[key])) for key in list(wanted)[:_RULES_SHOWN]]


def _gap(probe: Probe, log: Log, period: Window, domains: Collection[str]) -> Gap | None:
    """Return why the window may lack a denial, or None.

    A denial is logged twice, so one whole buffer is enough, unless logd is set to leave that one out.
    """
    kept_in = [name for name in ("events", "main") if getprop(probe, f"ro.logd.auditd.{name}") not in _OFF]
    gaps = [log.gap_in(buffer) for buffer in kept_in]
    if all(gaps):
        return gaps[0]
    return dropped_records(probe, log, period, domains)


def _in_policy(probe: Probe, name: str, logged: set[str], *, domain: bool) -> str:
    """Return a name as a denial would spell it. Note a doubt when the policy does not confirm it."""

    def seen_names(probe: Probe) -> set[str]:
        return logged | {type_of(owner.context) for owner in probe.ask(OWNERS).values() if owner.context}

    with suppress(Unobservable):
        known = policy_name(probe, name, domain=domain)
        if known:
            return known
        probe.suggest(name, seen_names)
        what = "domain" if domain else "type"
        probe.cannot_see(
            f"cannot be seen: the policy has no {what} {name}: it is mistyped, or an attribute;"
            f" name a {what} of this build"
        )
    return name


def check_scope(domains: Collection[str], types: Collection[str]) -> None:
    """Raise ValueError unless these are bare SELinux names, and no domain is adbgate's own."""
    for name in (*domains, *types):
        check_type_name(name)
    own = OWN_DOMAINS.intersection(domains)
    if own:
        raise ValueError(f"adbgate's own queries run in {min(own)!r}, so its denials are left out")


def _merge(records: Iterable[LogRecord]) -> tuple[dict[Denial, int], str]:
    """Return how often each denial happened, and a complaint about any record that could not be read.

    Each denial may be logged twice: as an auditd event, and as text under another tag.
    """
    copies: dict[Denial, Counter[bool]] = {}
    unreadable = ""
    for record in records:
        denied = _DENIED.search(record.message)
        if denied:
            denial = _read(denied[1], record.message[denied.end() :])
            if denial:
                copies.setdefault(denial, Counter())[record.tag == "auditd"] += 1
            else:
                unreadable = f"a denial in the log is incomplete: {shorten(record.message)}"
    return {denial: max(seen.values()) for denial, seen in copies.items()}, unreadable


def _read(permissions: str, rest: str) -> Denial | None:
    """Return the denial in an avc message, or None when the message is incomplete."""
    fields = {key: value.strip('"') for key, value in _FIELD.findall(rest)}
    source, target = (_CONTEXT.fullmatch(fields.get(key, "")) for key in ("scontext", "tcontext"))
    if not (source and target and fields.get("tclass") and permissions.split()):
        return None
    name = next((fields[key] for key in _OBJECT_KEYS if key in fields), "")
    permissive = fields.get("permissive") == "1"
    return Denial(source[1], target[1], fields["tclass"], tuple(permissions.split()), name, permissive)


def _unwaived(probe: Probe, denial: Denial) -> tuple[str, ...]:
    cover = probe.session.waivers.cover_denial
    return tuple(p for p in denial.permissions if not cover(denial.source, denial.target, denial.tclass, p))


def _hidden(probe: Probe, period: Window) -> str:
    """Return which setting keeps denials out of the log, or ""."""
    for switches in (["ro.logd.auditd"], ["ro.logd.auditd.main", "ro.logd.auditd.events"]):
        if all(getprop(probe, name) in _OFF for name in switches):
            return f"logd does not record the kernel's ({' and '.join(switches)} off); build without that"
    return why_silenced(probe, period, _TAGS)
