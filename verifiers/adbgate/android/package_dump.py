"""Parses what `dumpsys package NAME` says of one package."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from adbgate._util.text import quote
from adbgate.android.dumpsys import whole_dump
from adbgate.model.errors import Garbled
from adbgate.session.query import Answer, Query

_STANZA = re.compile(r"  (?:Package|SharedUser) \[([^\]]+)\] \(\w+\):")
_USER = re.compile(r"    User ([0-9]{1,9}):")
_FIELD = re.compile(r"    (\w+)=(.*)")
_GRANT = re.compile(r" +([^\s:]+): granted=(true|false)\b")
_FOR_USER = re.compile(r", userId=([0-9]{1,9})$")
_VERSION_CODE = re.compile(r"(-?[0-9]{1,19})(?: |$)")
_SHARED_USER = re.compile(r"SharedUserSetting\{\w+ ([^\s/]+)/")

Grants = dict[int | None, dict[str, bool]]
"""By user. None holds the install permissions, which a user's own entries override."""


@dataclass(frozen=True)
class PackageDump:
    """The details of the copy of a package that is in use."""

    path: str
    version_code: int
    version_name: str | None
    privileged: bool
    shadowed: bool
    grants: Grants

    def granted(self, user: int) -> frozenset[str]:
        """Return the permissions that it holds for a user."""
        states = self.grants.get(None, {}) | self.grants[user]
        return frozenset(name for name, granted in states.items() if granted)


@dataclass
class _Stanza:
    """The fields and grants under one `Package [...]` or `SharedUser [...]` heading."""

    fields: dict[str, str] = field(default_factory=dict)
    grants: Grants = field(default_factory=dict)
    user: int | None = None

    def read(self, line: str) -> None:
        """Take in one line of the stanza."""
        user, grant, pair = _USER.match(line), _GRANT.match(line), _FIELD.fullmatch(line)
        if user:
            self.user = int(user[1])
            self.grants.setdefault(self.user, {})
        elif grant:
            only = _FOR_USER.search(line)
            whose = int(only[1]) if only else self.user
            self.grants.setdefault(whose, {})[grant[1]] = grant[2] == "true"
        elif pair:
            self.fields.setdefault(pair[1], pair[2])


def _stanzas(answer: Answer) -> Iterator[tuple[tuple[str, str], _Stanza]]:
    """Yield each stanza with its section and name. A stanza fills as the iteration goes on."""
    section, stanza = "", _Stanza()
    for line in whole_dump(answer):
        header = _STANZA.fullmatch(line)
        if line.endswith(":") and not line.startswith(" "):
            section, stanza = line, _Stanza()
        elif header:
            stanza = _Stanza()
            yield (section, header[1]), stanza
        else:
            stanza.read(line)


def parse_package_dump(answer: Answer) -> dict[str, PackageDump]:
    """Return the one package in the dump, by the name that the dump gives it."""
    stanzas = dict(_stanzas(answer))
    names = [name for section, name in stanzas if section == "Packages:"]
    if len(names) != 1:
        raise Garbled(f"expected the dump of one package, got {len(names)}; {answer.complaint()}")
    (name,) = names
    fields, grants = stanzas["Packages:", name].fields, stanzas["Packages:", name].grants
    version = _VERSION_CODE.match(fields.get("versionCode", ""))
    if not version or not {"codePath", "versionName", "flags"} <= set(fields) or not set(grants) - {None}:
        raise Garbled(f"the dump of {quote(name)} lacks its path, version, flags or users")
    # The runtime permissions of a package that shares a uid are listed only under that uid.
    shared = _SHARED_USER.match(fields.get("sharedUser", ""))
    if shared:
        if ("Shared users:", shared[1]) not in stanzas:
            raise Garbled(f"the dump lacks the shared user {quote(shared[1])}")
        for user, states in stanzas["Shared users:", shared[1]].grants.items():
            grants.setdefault(user, {}).update(states)
    updated = "UPDATED_SYSTEM_APP" in fields["flags"].split() or ("Hidden system packages:", name) in stanzas
    dump = PackageDump(
        path=fields["codePath"],
        version_code=int(version[1]),
        version_name=None if fields["versionName"] == "null" else fields["versionName"],
        privileged="PRIVILEGED" in fields.get("privateFlags", "").split(),
        shadowed=updated and fields["codePath"].startswith(("/data/", "/mnt/expand/")),
        grants=grants,
    )
    return {name: dump}


def package_dump(name: str) -> Query[dict[str, PackageDump]]:
    """Return the query for a package's dump."""
    return Query(shlex.join(["dumpsys", "package", name]), parse_package_dump)
