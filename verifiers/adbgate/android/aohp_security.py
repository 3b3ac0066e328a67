"""Asks AOHP's security service for its decisions.

`cmd aohp_security_cmd` exits 0 whatever it decides, so only its JSON shows the decision.
"""

import json
import shlex
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from adbgate._util.text import quote
from adbgate.android.parsing import json_in
from adbgate.model.errors import Garbled, NeedsRoot
from adbgate.session.probe import Probe
from adbgate.session.query import ANY_EXIT_CODE, Answer, Query

T = TypeVar("T")

SERVICE = "aohp_security_cmd"


@dataclass(frozen=True)
class FileDecision:
    mode: str
    reason: str
    stub: bool
    consent_id: str

    def __str__(self) -> str:
        return quote(self.mode) + (f" for the reason {quote(self.reason)}" if self.reason else "")


@dataclass(frozen=True)
class Taint:
    """A piece of sensitive text that the service tracks."""

    id: str
    token: str
    source_app: str


def parse_decision(answer: Answer) -> FileDecision:
    """Return the decision in the service's JSON. One that is not implemented counts as a stub's."""
    match json_in(answer):
        case {"mode": str(mode), **rest}:
            reason, consent_id = rest.get("reason", ""), rest.get("consentId", "")
            stub = rest.get("stub", False)
            if isinstance(reason, str) and isinstance(consent_id, str) and isinstance(stub, bool):
                return FileDecision(mode, reason, stub or "not_implemented" in reason, consent_id)
    raise Garbled(f"expected a decision with a mode, got {quote(answer.stdout.strip())}")


def parse_consent_state(answer: Answer) -> str:
    return answer.one_line("PENDING|APPROVED|DENIED|UNKNOWN", "the state of a consent")


def parse_event(answer: Answer) -> dict[str, Any]:
    event = json_in(answer)
    if not isinstance(event, dict):
        raise Garbled(f"expected an event, got {quote(answer.stdout.strip())}")
    return event


def parse_taints(answer: Answer) -> list[Taint]:
    rows = json_in(answer)
    if isinstance(rows, list):
        with suppress(KeyError, TypeError):
            return [Taint(row["taintId"], row["vaultToken"], row["sourceApp"]) for row in rows]
    raise Garbled(f"expected a list of taints, got {quote(answer.stdout.strip())}")


def _ask(probe: Probe, parse: Callable[[Answer], T], *words: str) -> T:
    def parse_if_reached(answer: Answer) -> T:
        if not answer.exit_code:
            return parse(answer)
        # servicemanager lists a service that SELinux does not let the shell find.
        if answer.stderr.strip() == f"cmd: Can't find service: {SERVICE}":
            raise NeedsRoot(f"cannot be probed: {SERVICE} is registered, but the shell may not reach it")
        raise Garbled(answer.complaint())

    return probe.ask(Query(shlex.join(["cmd", SERVICE, *words]), parse_if_reached, ANY_EXIT_CODE))


def file_decision(probe: Probe, action: str, *arguments: str) -> FileDecision:
    """Ask whether a file may be read, written or shared. The path is only classified: no file is touched."""
    return _ask(probe, parse_decision, "security", f"check-file-{action}", *arguments)


def consent_state(probe: Probe, consent_id: str) -> str:
    return _ask(probe, parse_consent_state, "consent", "state", consent_id)


def sanitized(probe: Probe, event: Mapping[str, object]) -> dict[str, Any]:
    """Pass an event through the service's sanitizer, and return what comes out."""
    encoded = b64encode(json.dumps(event).encode()).decode()
    return _ask(probe, parse_event, "security", "sanitize-event-b64", encoded)


def sensitive_taints(probe: Probe) -> list[Taint]:
    return _ask(probe, parse_taints, "taint", "sensitive")
