"""Reads SELinux's mode and labels, and asks its loaded policy."""

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial

from adbgate._util.names import name_check
from adbgate._util.text import quote, visible
from adbgate.model.errors import Garbled, NeedsRoot, QueryFailed, Unobservable
from adbgate.session.probe import Probe
from adbgate.session.query import Answer, Query
from adbgate.session.truth import ambiguous

TYPE = r"[\w.-]+"
CONTEXT = rf"{TYPE}:{TYPE}:{TYPE}:s[0-9][\w.,:-]*"
check_label = name_check(f"{TYPE}|{CONTEXT}", "a SELinux type, or a whole context such as u:r:logd:s0")

_SELINUXFS = "/sys/fs/selinux"
CLASSES = f"{_SELINUXFS}/class"
_NO_POLICY_STATUS = 3
_MAY_NOT_ASK = "cannot be seen: the shell may not ask the SELinux policy"
_NO_POLICY = "cannot be seen: the device has no SELinux policy; boot it with SELinux on, or waive this check"


class NoAnswer(Enum):
    """Why the policy gave no reply."""

    NO_POLICY = "the device has no policy to ask"
    REJECTED = "the request is not valid, or the shell may not make it"


Reply = str | NoAnswer


@dataclass(frozen=True)
class Decision:
    """What the policy says of one source, target and class."""

    allowed: int
    """One bit for each permission of the class."""
    permissive: bool
    """The source's domain is permissive, so its denials are only logged."""

    def grants(self, permission: int) -> bool:
        """Return whether a permission is allowed, by its number in its class, which counts from 1."""
        return bool(self.allowed >> (permission - 1) & 1)


@dataclass(frozen=True)
class SELinux:
    """The whole device's SELinux mode."""

    mode: str
    """enforcing, permissive or disabled."""

    __bool__ = ambiguous("enforcing", "mode")

    @property
    def enforcing(self) -> bool:
        """Whether the mode is enforcing."""
        return self.mode == "enforcing"


def context_in(text: str) -> str | None:
    """Return the text if it is an SELinux context. Tools may print another module's label, or none."""
    return text if re.fullmatch(CONTEXT, text, re.ASCII) else None


def type_of(context: str) -> str:
    return context.split(":")[2]


def spelled_like(expected: str, context: str) -> str:
    """Return the whole context, or only its type when `expected` is a bare type."""
    return context if ":" in expected else type_of(context)


def parse_mode(answer: Answer) -> SELinux:
    if not answer.exit_code:
        return SELinux(answer.one_line("Enforcing|Permissive|Disabled", "a SELinux mode").lower())
    if not answer.stdout_bytes and answer.stderr.rstrip().endswith("enforcing status: Permission denied"):
        raise NeedsRoot("has a mode that the shell may not read: Permission denied")
    raise Garbled(answer.complaint())


MODE = Query("getenforce", parse_mode, exit_codes=(0, 1))


def selinux(probe: Probe) -> SELinux:
    return probe.ask(MODE)


def parse_reply(pattern: str, answer: Answer) -> Reply:
    """Return selinuxfs's reply, which must match `pattern`, or why there is none."""
    if not answer.exit_code:
        # The kernel ends a context with a NUL, and no reply with a line break.
        reply = answer.stdout.removesuffix("\0")
        if not re.fullmatch(pattern, reply, re.ASCII):
            raise Garbled(f"expected a reply from the SELinux policy, got {quote(reply)}")
        return reply
    said = answer.stderr.rstrip()
    if answer.stdout_bytes or (said and not said.endswith((": Permission denied", ": Invalid argument"))):
        raise Garbled(answer.complaint())
    return NoAnswer.NO_POLICY if answer.exit_code == _NO_POLICY_STATUS else NoAnswer.REJECTED


# Shared answers tell queries apart by their parsers too, so each is made once.
parse_context = partial(parse_reply, CONTEXT)
parse_number = partial(parse_reply, "[1-9][0-9]{0,4}")
parse_decision = partial(parse_reply, "[0-9a-f]{1,8}(?: [0-9a-f]{1,10}){5}")


def _selinuxfs(name: str, parse: Callable[[Answer], Reply], request: str = "") -> Query[Reply]:
    """Return a query that reads a selinuxfs file. A request is answered on the descriptor that took it."""
    path = shlex.quote(f"{_SELINUXFS}/{name}")
    read = f"exec 3<>{path} && echo -n {shlex.quote(request)} >&3 && cat <&3" if request else f"cat {path}"
    # Opening a missing file for writing would create it.
    return Query(f"test -e {path} || exit {_NO_POLICY_STATUS}; {read}", parse, (0, 1, _NO_POLICY_STATUS))


def name_query(name: str, *, domain: bool) -> Query[Reply]:
    """Return the query that asks whether the policy has a domain or type of this name."""
    return _selinuxfs("context", parse_context, f"u:{'r' if domain else 'object_r'}:{name}:s0")


def policy_name(probe: Probe, name: str, *, domain: bool) -> str | None:
    """Return the policy's name for a type, which differs for an alias. None: unknown, or an attribute."""
    what = f"whether the SELinux policy knows {name}"
    reply = probe.confirm(name_query(name, domain=domain), what)
    if reply is NoAnswer.REJECTED:
        # Every policy has this domain, so to reject it too is to refuse the question.
        if isinstance(probe.ask(name_query("kernel", domain=True)), NoAnswer):
            raise probe.needs_root(_MAY_NOT_ASK)
        return None
    if reply is NoAnswer.NO_POLICY:
        # getenforce reads the same file system, so an Android that has no policy says Disabled.
        if probe.confirm(MODE, "whether SELinux is on", is_new=True) == SELinux("disabled"):
            raise probe.cannot_see(_NO_POLICY)
        probe.evidence.notes.append(f"the device has no SELinux policy to ask, so {name} may be mistyped")
    return type_of(reply) if isinstance(reply, str) else name


def _ask_policy(probe: Probe, query: Query[Reply]) -> str:
    """Return the policy's reply. Raise Unobservable when there is none."""
    reply = probe.ask(query)
    if reply is NoAnswer.NO_POLICY:
        raise probe.cannot_see(_NO_POLICY)
    if reply is NoAnswer.REJECTED:
        raise probe.needs_root(_MAY_NOT_ASK)
    return reply


def known_context(probe: Probe, label: str, role: str) -> str | None:
    """Return a type's or context's whole context, or None when the policy does not accept it."""
    # At s0 on both sides, no MLS constraint stands in the way, so the rules alone decide.
    reply = probe.ask(_selinuxfs("context", parse_context, label if ":" in label else f"u:{role}:{label}:s0"))
    if isinstance(reply, str):
        return reply
    with probe.aside():
        _ask_policy(probe, name_query("kernel", domain=True))
    return None


def class_number(probe: Probe, name: str) -> int | None:
    """Return the number in a file below `CLASSES`, or None when there is no such file."""
    reply = probe.ask(_selinuxfs(f"class/{name}", parse_number))
    if reply is NoAnswer.REJECTED:
        raise probe.needs_root(_MAY_NOT_ASK)
    return int(reply) if isinstance(reply, str) else None


def rule_as_lead(source: str, target: str, tclass: str, permissions: Sequence[str]) -> str:
    """Return a diagnosis that names the rule that would allow an access."""
    what = permissions[0] if len(permissions) == 1 else f"{{ {' '.join(permissions)} }}"
    rule = f"allow {source} {'self' if target == source else target}:{tclass} {what};"
    return visible(f"a lead, not advice, since the label or the access may be what is wrong: {rule}")


def decision(probe: Probe, source: str, target: str, tclass: str) -> Decision:
    """Ask the policy what one whole context may do to another. Asking logs no denial."""
    index = _ask_policy(probe, _selinuxfs(f"class/{tclass}/index", parse_number))
    fields = _ask_policy(probe, _selinuxfs("access", parse_decision, f"{source} {target} {index}")).split()
    return Decision(allowed=int(fields[0], 16), permissive=bool(int(fields[-1], 16) & 1))


def allows(probe: Probe, source: str, target: str, tclass: str, permission: str) -> bool:
    """Return whether a rule allows a permission, whatever the mode."""
    number = int(_ask_policy(probe, _selinuxfs(f"class/{tclass}/perms/{permission}", parse_number)))
    return decision(probe, source, target, tclass).grants(number)


def enforced(probe: Probe, context: str) -> bool:
    """Return whether the device is enforcing, and this context's domain is not permissive."""
    return selinux(probe).enforcing and not decision(probe, context, context, "process").permissive


def parse_label(answer: Answer) -> str:
    return answer.one_line(CONTEXT, "an SELinux context")


OWN_CONTEXT = Query("id -Z", parse_label)


def denies_the_shell(probe: Probe, target: str, tclass: str, permission: str) -> bool:
    """Return whether this access is known to be logged as a denial of adbgate's own. None of root's is.

    It only serves to spare a denial, so its questions are no evidence, and one that fails fails no check.
    """
    asking = probe.off_the_record()
    with suppress(QueryFailed, Unobservable):
        shell = asking.ask(OWN_CONTEXT)
        return type_of(shell) != "su" and not allows(asking, shell, target, tclass, permission)
    return False
